    s_nop 1
.type kernel,@function
kernel:
alias:
    s_cbranch_scc0 loop
    s_branch .Lend
loop:
    s_add_u32 s0, s0, outside@rel32@lo+4
    s_addc_u32 s1, s1, datum@rel32@hi-8
    s_call_b64 s[0:1], .Lend
    s_cbranch_execz loop
    global_load_dwordx4 v[100:103], v[100:101], off offset:-1024 glc slc
.Lend:
    s_endpgm
    .zero 20
.type table,@object
table:
    .ascii "eleven\tlong"
    .byte 255

.section .text.other,"ax"
    s_branch 0
    s_endpgm

.data
    .long 0
datum:
    .long 1
