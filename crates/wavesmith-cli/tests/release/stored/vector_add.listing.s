; Rebuild with: wavesmith as FILE.s -o FILE.co
; Or with LLVM: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj FILE.s -o FILE.o

	.amdhsa_code_object_version 5
	.amdgcn_target          "amdgcn-amd-amdhsa--gfx900"

	.section                .text, "ax", @progbits
	.p2align                8

	.globl                  vector_add
	.protected              vector_add
	.type                   vector_add, @function
vector_add:
	s_load_dwordx4          s[4:7], s[0:1], 0x0
	s_load_dwordx2          s[8:9], s[0:1], 0x10
	s_load_dword            s3, s[0:1], 0x18
	v_lshl_add_u32          v0, s2, 8, v0
	s_waitcnt               lgkmcnt(0)
	v_cmp_gt_u32_e32        vcc, s3, v0
	s_and_b64               exec, exec, vcc
	s_cbranch_execz         .L_1654
	v_lshlrev_b32_e32       v0, 2, v0
	global_load_dword       v1, v0, s[4:5]
	global_load_dword       v2, v0, s[6:7]
	s_waitcnt               vmcnt(0)
	v_add_f32_e32           v1, v1, v2
	global_store_dword      v0, v1, s[8:9]
.L_1654:
	s_endpgm
	.size                   vector_add, .-vector_add

	.section                .rodata, "a", @progbits
	.p2align                6

	.amdhsa_kernel          vector_add
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 28
		.amdhsa_user_sgpr_count 2
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_next_free_vgpr 4
		.amdhsa_next_free_sgpr 10
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_flat_scratch 1
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
	.end_amdhsa_kernel

	.section                .comment, "MS", @progbits, 1
	.asciz                  "Linker: Wavesmith 0.1.0"

	.section                .note, "a", @note
	.p2align                2
	.amdgpu_metadata
---
amdhsa.kernels:
  - .args:
      - .address_space: global
        .name: a
        .offset: 0
        .size: 8
        .value_kind: global_buffer
      - .address_space: global
        .name: b
        .offset: 8
        .size: 8
        .value_kind: global_buffer
      - .address_space: global
        .name: c
        .offset: 16
        .size: 8
        .value_kind: global_buffer
      - .name: !str n
        .offset: 24
        .size: 4
        .value_kind: by_value
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 28
    .max_flat_workgroup_size: 256
    .name: vector_add
    .private_segment_fixed_size: 0
    .reqd_workgroup_size: [256, 1, 1]
    .sgpr_count: 16
    .symbol: vector_add.kd
    .vgpr_count: 3
    .wavefront_size: 64
amdhsa.target: amdgcn-amd-amdhsa--gfx900
amdhsa.version: [1, 2]
...
	.end_amdgpu_metadata
