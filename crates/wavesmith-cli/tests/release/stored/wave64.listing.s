; Rebuild with: wavesmith as FILE.s -o FILE.co
; Or with LLVM: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 -filetype=obj FILE.s -o FILE.o

	.ifdef                  .wavesmith
	.wavesmith_options      wavefrontsize64+
	.endif
	.amdhsa_code_object_version 6
	.amdgcn_target          "amdgcn-amd-amdhsa--gfx1100"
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
	v_cmp_eq_u32_e32        vcc, v0, v1
	v_add_f16_e32           v0.h, v1.l, v2.h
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
		.amdhsa_wavefront_size32 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_next_free_vgpr 4
		.amdhsa_next_free_sgpr 106
		.amdhsa_reserve_vcc 1
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_workgroup_processor_mode 1
		.amdhsa_memory_ordered 1
		.amdhsa_forward_progress 1
	.end_amdhsa_kernel

	.section                .data, "aw", @progbits

table:
	.quad                   table
	.quad                   probe
	.size                   table, .-table

	.section                .comment, "MS", @progbits, 1
	.asciz                  "Linker: Wavesmith 0.1.0"
