// A constant table. Ninja learns of the include from the dependency file.
.include "size.inc"

.rodata
.globl table
table: .fill SIZE, 4, 0x3f800000
