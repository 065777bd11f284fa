// run:
// A `.loc` describes the next bytes, whatever makes them, unless the section changes first.
.file 1 "a.c"
s_nop 0
.loc 1 5
.dcb.l 1, 1
.loc 1 6
.section .text.other
s_nop 0
.text
.loc 1 7
.text
s_nop 0
.loc 1 8
.pushsection .text.other
.popsection
s_nop 0
.loc 1 9
.amdhsa_kernel k
.amdhsa_next_free_vgpr 1
.amdhsa_next_free_sgpr 1
.end_amdhsa_kernel
s_nop 0
