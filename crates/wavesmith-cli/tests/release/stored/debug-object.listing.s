; Rebuild with: wavesmith as -c FILE.s -o FILE.o
; Or with LLVM: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1030 -filetype=obj FILE.s -o FILE.o

	.amdhsa_code_object_version 6
	.amdgcn_target          "amdgcn-amd-amdhsa--gfx1030"

	.section                .text, "ax", @progbits
	.p2align                8

	.globl                  probe
	.protected              probe
	.type                   probe, @function
probe:
.L_0:
.L_pc0:	s_getpc_b64             s[0:1]
	s_add_u32               s0, s0, table@gotpcrel32@lo+(.-.L_pc0)
	s_addc_u32              s1, s1, table@gotpcrel32@hi+(.-.L_pc0)
	s_cbranch_scc0          .L_20
	v_mov_b32_e32           v0, 0x12345
.L_20:
	s_endpgm
	.fill                   4, 4, 0x0
	.size                   probe, .-probe

	.section                .text.unused, "ax", @progbits
unused:
.L_1_0:
	s_endpgm

	.section                .data, "aw", @progbits

	.globl                  table
	.type                   table, @object
table:
	.quad                   table
	.quad                   probe
	.size                   table, .-table

	.section                .rodata, "a", @progbits
	.p2align                6

	.amdhsa_kernel          probe
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_wavefront_size32 1
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_next_free_vgpr 8
		.amdhsa_next_free_sgpr 106
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_flat_scratch 1
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_workgroup_processor_mode 1
		.amdhsa_memory_ordered 1
		.amdhsa_forward_progress 1
	.end_amdhsa_kernel

	.section                .debug_info, "", @progbits
.L_4_0:
	.long                   0x0000005d, 0x08010005
	.long                   .L_5_0
	.byte                   0x01
	.long                   .L_8_0
	.long                   .L_7_c
	.asciz                  "probe.s"
	.byte                   0x2e, 0x00, 0x57
	.asciz                  "avesmith 0.1.0"
	.byte                   0x01
	.long                   0x72700280, 0x0065626f, 0x00000000, 0x0000000f
	.quad                   .L_0
	.long                   0x756e7502, 0x00646573, 0x00000000, 0x0000001b
	.quad                   .L_1_0
	.byte                   0x00

	.section                .debug_abbrev, "", @progbits
.L_5_0:
	.long                   0x10011101, 0x03175517, 0x25081b08, 0x00051308
	.long                   0x000a0200, 0x063a0803, 0x0111063b
	.byte                   0x00, 0x00, 0x00

	.section                .debug_aranges, "", @progbits
	.long                   0x0000003c
	.byte                   0x02, 0x00
	.long                   .L_4_0
	.byte                   0x08, 0x00
	.long                   0x00000000
	.quad                   .L_0
	.long                   0x00000034, 0x00000000
	.quad                   .L_1_0
	.long                   0x00000004, 0x00000000, 0x00000000, 0x00000000
	.zero                   8

	.section                .debug_rnglists, "", @progbits
	.long                   0x0000001d, 0x00080005, 0x00000000
.L_7_c:
	.byte                   0x07
	.quad                   .L_0
	.byte                   0x34, 0x07
	.quad                   .L_1_0
	.byte                   0x04
	.byte                   0x00

	.section                .debug_line, "", @progbits
.L_8_0:
	.long                   0x0000006e, 0x00080005, 0x00000037, 0xfb010104
	.long                   0x01000d0e, 0x00010101, 0x00010000, 0x01010100
	.byte                   0x1f, 0x01
	.long                   .L_9_0
	.byte                   0x03, 0x01
	.long                   0x050f021f
	.byte                   0x1e, 0x01
	.long                   .L_9_2
	.byte                   0x00, 0x75
	.long                   0x07bcc918, 0xcefb9eb7, 0xe3bd6058, 0x04bfd9fa
	.long                   0x02090000
	.quad                   .L_0
	.long                   0x21010f03, 0x30212f2f, 0x01000502, 0x00000401
	.byte                   0x09, 0x02
	.quad                   .L_1_0
	.byte                   0x03, 0x1b
	.long                   0x00010201
	.byte                   0x01, 0x01

	.section                .debug_line_str, "MS", @progbits, 1
.L_9_0:
	.byte                   0x2e, 0x00
.L_9_2:
	.asciz                  "probe.s"
