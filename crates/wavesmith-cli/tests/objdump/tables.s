.set TILE, 5
.globl _Z4fillILj64E3BoxIS0_IiEEEvPf, outside, inner
.protected _Z4fillILj64E3BoxIS0_IiEEEvPf
.hidden inner
.weak spare, optional
.p2align 8
.type _Z4fillILj64E3BoxIS0_IiEEEvPf,@function
_Z4fillILj64E3BoxIS0_IiEEEvPf:
    s_cbranch_scc0 _Z4stepv
_Z4stepv:
    s_add_u32 s0, s0, _Z5tablev@gotpcrel32@lo
inner:
spare:
    s_endpgm
.size _Z4fillILj64E3BoxIS0_IiEEEvPf, 16

.rodata
.amdhsa_kernel _Z4fillILj64E3BoxIS0_IiEEEvPf
    .amdhsa_next_free_vgpr 9
    .amdhsa_next_free_sgpr 20
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_group_segment_fixed_size 512
    // gfx942: .amdhsa_accum_offset 8
    // gfx942: .amdhsa_user_sgpr_kernarg_preload_length 2
.end_amdhsa_kernel

.data
    .quad optional, .Ltext
.Ltext:
    .ascii "a\tb"
.bss
zeros:
    .zero 16
.comm shared, 8, 4
.section .debug_str
    .asciz "name"

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.printf: ['1:1:4:%d\n', "a\nb", "it's", "é", !str 12, "a,b", "float*", "-a", "null"]
amdhsa.kernels: []
tuning: {none: {}, ratio: 1.5, shift: -3, tiles: [[1, 2], {fifteen_letters: true, "a:": [1]}]}
.end_amdgpu_metadata

// The notes of code object v2 and of PAL, and one of no known kind.
.macro note owner, kind, size
    .long 4, \size, \kind
    .asciz "\owner"
.endm
.section .note.other, "a", @note
note AMD, 1, 8
    .long 2, 1
note AMD, 3, 27
    .short 4, 7
    .long 9, 0, 6
    .asciz "AMD", "AMDGPU", ""
note AMD, 11, 16
    .ascii "amdgcn----gfx906"
note AMD, 12, 16
    .long 0x2c0a, 1, 3, -1
note ABC, 77, 3
    .byte 1, 2, 3, 0
