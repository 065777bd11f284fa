// run: -dwarf-version=3
// run: -g
// run: -dwarf-version=5
.file "main.c"
.file 1 "dir/main.c"
.file 2 "/usr" "header.h"
.file 3 "/root.h"
.loc 1
.loc 1 2 7 isa 3 discriminator 500 basic_block epilogue_begin
.long 1
.loc 2 900 1 is_stmt 0 prologue_end
.p2align 4
.fill 1, 4, 0
.loc 2 901
.zero 68
.long 0
.loc 2 890
.zero 4000
.long 0
.loc_label second
.loc 3 5 is_stmt 1
.long 0
.zero 400
.loc 3 6
.long 0
.section .text.other, "ax"
.loc 1 40
.long 0
.zero 64
