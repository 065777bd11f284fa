; Rebuild with: wavesmith as FILE.s -o FILE.co
; Or with LLVM: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx803 --amdhsa-code-object-version=3 -filetype=obj FILE.s -o FILE.o

	.ifdef                  .wavesmith
	.wavesmith_options      legacy-abi+
	.amdhsa_code_object_version 3
	.endif
	.amdgcn_target          "amdgcn-amd-amdhsa--gfx803"
	.globl                  table
	.type                   table, @object

	.section                .text, "ax", @progbits
	.p2align                8

	.globl                  probe
	.protected              probe
	.type                   probe, @function
probe:
.L_pc1400:	s_getpc_b64             s[0:1]
	s_add_u32               s0, s0, table@gotpcrel32@lo+(.-.L_pc1400)
	s_addc_u32              s1, s1, table@gotpcrel32@hi+(.-.L_pc1400)
	s_cbranch_scc0          .L_1420
	v_mov_b32_e32           v0, 0x12345
.L_1420:
	s_endpgm
	.fill                   4, 4, 0x0
	.size                   probe, .-probe
unused:
	s_endpgm

	.section                .rodata, "a", @progbits
	.p2align                6

	.amdhsa_kernel          probe
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_next_free_vgpr 4
		.amdhsa_next_free_sgpr 10
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_flat_scratch 1
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
	.end_amdhsa_kernel

	.section                .data, "aw", @progbits

table:
	.quad                   table
	.quad                   probe
	.size                   table, .-table

	.section                .comment, "MS", @progbits, 1
	.asciz                  "Linker: Wavesmith 0.1.0"
