// run: -g
// run: -g -dwarf-version=5 -fdebug-prefix-map=/src=/elsewhere
// run: -g -dwarf-version=3 -main-file-name=other.s
.macro two
    s_nop 1
    s_nop 2
.endm
.globl _kernel
_kernel: s_nop 0
.Llocal: two
.rept 2
    s_nop 5
.endr
1: .long 5
last: s_endpgm
.data
datum: .long 1
.section .text.more, "ax"
more: s_nop 0
.section .text.none, "ax"
none: .long 0
