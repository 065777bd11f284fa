; Rebuild with: wavesmith as FILE.s -o FILE.co
; Or with LLVM: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1030 -filetype=obj FILE.s -o FILE.o

	.amdhsa_code_object_version 5
	.amdgcn_target          "amdgcn-amd-amdhsa--gfx1030"

	.section                .text, "ax", @progbits
	.p2align                8

	.globl                  reverse
	.protected              reverse
	.type                   reverse, @function
reverse:
	s_load_dwordx2          s[0:1], s[0:1], null
	v_lshlrev_b32_e32       v0, 2, v0
	v_lshl_add_u32          v1, s2, 10, v0
	s_waitcnt               lgkmcnt(0)
	global_load_dword       v2, v1, s[0:1]
	s_waitcnt               vmcnt(0)
	ds_write_b32            v0, v2
	s_waitcnt               lgkmcnt(0)
	s_barrier
	v_sub_nc_u32_e32        v0, 0x3fc, v0
	ds_read_b32             v2, v0
	s_waitcnt               lgkmcnt(0)
	global_store_dword      v1, v2, s[0:1]
	s_endpgm
	.size                   reverse, .-reverse
	.fill                   107, 4, 0xbf9f0000

	.section                .rodata, "a", @progbits
	.p2align                6

	.amdhsa_kernel          reverse
		.amdhsa_group_segment_fixed_size 1024
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 8
		.amdhsa_user_sgpr_count 2
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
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

	.section                .comment, "MS", @progbits, 1
	.asciz                  "Linker: Wavesmith 0.1.0"

	.section                .note, "a", @note
	.p2align                2
	.amdgpu_metadata
---
amdhsa.kernels:
  - .args:
      - .address_space: global
        .name: data
        .offset: 0
        .size: 8
        .value_kind: global_buffer
    .group_segment_fixed_size: 1024
    .kernarg_segment_align: 8
    .kernarg_segment_size: 8
    .max_flat_workgroup_size: 256
    .name: reverse
    .private_segment_fixed_size: 0
    .reqd_workgroup_size: [256, 1, 1]
    .sgpr_count: 5
    .symbol: reverse.kd
    .vgpr_count: 3
    .wavefront_size: 32
amdhsa.target: amdgcn-amd-amdhsa--gfx1030
amdhsa.version: [1, 2]
...
	.end_amdgpu_metadata
