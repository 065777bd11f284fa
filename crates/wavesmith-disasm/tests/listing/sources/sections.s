; Sections and symbols of the less usual kinds.
.amdgcn_target "amdgcn-amd-amdhsa--gfx700"
.file "some \"file\".c"
.section .text.inline, "axG", @progbits, inline, comdat
.weak inline
.type inline, @function
inline:
  .cfi_startproc
  s_getpc_b64 s[0:1]
  s_add_u32 s0, s0, "v0"@rel32@lo+4
  s_addc_u32 s1, s1, "v0"@rel32@hi+12
  s_setpc_b64 s[30:31]
  .cfi_endproc
.size inline, .-inline
.section .rodata.str1.1, "aMS", @progbits, 1
v0: .asciz "a string"
.section .init_array, "aw", @init_array
.quad inline
.bss
.globl "a name, with blanks"
"a name, with blanks": .zero 100
.comm common, 12, 4
.globl answer
answer = 42
.section .note.vendor, "a", @note
.long 4, 4, 7
.asciz "XYZ"
.long 0x12345678
