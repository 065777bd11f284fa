; Rebuild with: wavesmith as FILE.s -o FILE.co
; Or with LLVM: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj FILE.s -o FILE.o

	.amdhsa_code_object_version 5
	.amdgcn_target          "amdgcn-amd-amdhsa--gfx90a"
	.set                    UNROLL, 0x4
	.set                    STRIDE, 0x100
	.set                    from, 0x4
	.set                    to, 0x6
	.set                    offset, 0x1
	.set                    word, 0x2
	.set                    i, 0x4

	.section                .text, "ax", @progbits
	.p2align                8

	.globl                  unrolled_copy
	.protected              unrolled_copy
	.type                   unrolled_copy, @function
unrolled_copy:
	s_load_dwordx4          s[4:7], s[0:1], 0x0
	s_mul_i32               s2, s2, 0x400
	v_lshl_add_u32          v1, v0, 2, s2
	s_waitcnt               lgkmcnt(0)
	global_load_dword       v2, v1, s[4:5]
	global_load_dword       v3, v1, s[4:5] offset:256
	global_load_dword       v4, v1, s[4:5] offset:512
	global_load_dword       v5, v1, s[4:5] offset:768
	s_waitcnt               vmcnt(0)
	global_store_dword      v1, v2, s[6:7]
	global_store_dword      v1, v3, s[6:7] offset:256
	global_store_dword      v1, v4, s[6:7] offset:512
	global_store_dword      v1, v5, s[6:7] offset:768
	s_endpgm
	.size                   unrolled_copy, .-unrolled_copy

	.section                .rodata, "a", @progbits
	.p2align                6

	.amdhsa_kernel          unrolled_copy
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 16
		.amdhsa_user_sgpr_count 2
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_next_free_vgpr 8
		.amdhsa_next_free_sgpr 10
		.amdhsa_accum_offset 8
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
        .name: from
        .offset: 0
        .size: 8
        .value_kind: global_buffer
      - .address_space: global
        .name: to
        .offset: 8
        .size: 8
        .value_kind: global_buffer
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 16
    .max_flat_workgroup_size: 64
    .name: unrolled_copy
    .private_segment_fixed_size: 0
    .reqd_workgroup_size: [64, 1, 1]
    .sgpr_count: 14
    .symbol: unrolled_copy.kd
    .vgpr_count: 20
    .wavefront_size: 64
amdhsa.target: amdgcn-amd-amdhsa--gfx90a
amdhsa.version: [1, 2]
...
	.end_amdgpu_metadata
