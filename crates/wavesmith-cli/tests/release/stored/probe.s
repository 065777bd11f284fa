// A kernel for any GPU from gfx9 on, whose object shows the effect of most flags.
.ifdef INCLUDE
.include "extra.inc"
.endif
.ifdef VALUE
.data
.long VALUE
.endif

.text
.globl probe
.protected probe
.type probe, @function
.p2align 8
probe:
    s_getpc_b64 s[0:1]
    s_add_u32 s0, s0, table@gotpcrel32@lo+4
    s_addc_u32 s1, s1, table@gotpcrel32@hi+12
    s_cbranch_scc0 .Ldone
    v_mov_b32 v0, 0x12345
.Ldone:
    s_endpgm
    .zero 16
.size probe, . - probe

.section .text.unused, "ax"
unused:
    s_endpgm

.data
.globl table
.type table, @object
table:
    .quad table, probe
.size table, 16

.rodata
.p2align 6
.if .amdgcn.gfx_generation_number == 9 && .amdgcn.gfx_generation_stepping == 10
.amdhsa_kernel probe
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr 8
    .amdhsa_accum_offset 4
.end_amdhsa_kernel
.else
.amdhsa_kernel probe
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
.endif
