// run:
.file 2 "b.c"
.file 2 "c.c"
.loc 3 1
.loc 2 1 view 0
.cfi_endproc
.cfi_startproc
.cfi_startproc
.cfi_undefined vcc
.cfi_offset s1, 6
.cfi_lsda 1, table
