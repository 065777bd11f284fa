// run:
.file 0 "/work" "k.cl" md5 0x5296ec81287d999478e7f940d24c908d
.file 1 "/work" "inc/a.h" md5 0x1 source "int a;\n"
.file 2 "/other" "k.cl" md5 2
.loc 0 3 4
.long 0
.loc 1 1
.long 0
.section .debug_line, "", @progbits
.Lline_table:
