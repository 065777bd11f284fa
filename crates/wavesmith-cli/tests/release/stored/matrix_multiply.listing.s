; Rebuild with: wavesmith as FILE.s -o FILE.co
; Or with LLVM: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj FILE.s -o FILE.o

	.amdhsa_code_object_version 5
	.amdgcn_target          "amdgcn-amd-amdhsa--gfx942"

	.section                .text, "ax", @progbits
	.p2align                8

	.globl                  matrix_multiply
	.protected              matrix_multiply
	.type                   matrix_multiply, @function
matrix_multiply:
	s_load_dwordx4          s[4:7], s[0:1], 0x0
	s_load_dwordx2          s[2:3], s[0:1], 0x10
	v_and_b32_e32           v0, 63, v0
	v_lshlrev_b32_e32       v1, 2, v0
	s_waitcnt               lgkmcnt(0)
	global_load_dword       v2, v1, s[4:5]
	global_load_dword       v3, v1, s[6:7]
	v_lshrrev_b32_e32       v1, 4, v0
	v_and_b32_e32           v0, 15, v0
	v_lshl_add_u32          v0, v1, 6, v0
	v_lshlrev_b32_e32       v0, 2, v0
	s_waitcnt               vmcnt(0)
	v_mfma_f32_16x16x4_f32  v[4:7], v2, v3, 0
	s_nop                   7
	s_nop                   2
	global_store_dword      v0, v4, s[2:3]
	global_store_dword      v0, v5, s[2:3] offset:64
	global_store_dword      v0, v6, s[2:3] offset:128
	global_store_dword      v0, v7, s[2:3] offset:192
	s_endpgm
	.size                   matrix_multiply, .-matrix_multiply

	.section                .rodata, "a", @progbits
	.p2align                6

	.amdhsa_kernel          matrix_multiply
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 24
		.amdhsa_user_sgpr_count 2
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_next_free_vgpr 8
		.amdhsa_next_free_sgpr 10
		.amdhsa_accum_offset 8
		.amdhsa_reserve_vcc 1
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
        .name: d
        .offset: 16
        .size: 8
        .value_kind: global_buffer
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 24
    .max_flat_workgroup_size: 64
    .name: matrix_multiply
    .private_segment_fixed_size: 0
    .reqd_workgroup_size: [64, 1, 1]
    .sgpr_count: 14
    .symbol: matrix_multiply.kd
    .vgpr_count: 8
    .wavefront_size: 64
amdhsa.target: amdgcn-amd-amdhsa--gfx942
amdhsa.version: [1, 2]
...
	.end_amdgpu_metadata
