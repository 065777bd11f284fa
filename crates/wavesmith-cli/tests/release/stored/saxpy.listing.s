; Rebuild with: wavesmith as FILE.s -o FILE.co
; Or with LLVM: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1201 -filetype=obj FILE.s -o FILE.o

	.amdhsa_code_object_version 5
	.amdgcn_target          "amdgcn-amd-amdhsa--gfx1201"

	.section                .text, "ax", @progbits
	.p2align                8

	.globl                  saxpy
	.protected              saxpy
	.type                   saxpy, @function
saxpy:
	s_load_b128             s[4:7], s[0:1], 0x0                             ; 00001600: f4004100 f8000000
	s_load_b64              s[2:3], s[0:1], 0x10                            ; 00001608: f4002080 f8000010
	v_lshl_add_u32          v0, ttmp9, 8, v0                                ; 00001610: d6460000 04011075
	s_wait_kmcnt            0x0                                             ; 00001618: bfc70000
	v_cmpx_gt_u32_e32       s3, v0                                          ; 0000161c: 7d980003
	s_cbranch_execz         .L_1654                                         ; 00001620: bfa5000c
	v_lshlrev_b32_e32       v0, 2, v0                                       ; 00001624: 30000082
	global_load_b32         v1, v0, s[4:5]                                  ; 00001628: ee050004 00000001 00000000
	global_load_b32         v2, v0, s[6:7]                                  ; 00001634: ee050006 00000002 00000000
	s_wait_loadcnt          0x0                                             ; 00001640: bfc00000
	v_fmac_f32_e32          v2, s2, v1                                      ; 00001644: 56040202
	global_store_b32        v0, v2, s[6:7]                                  ; 00001648: ee068006 01000000 00000000
.L_1654:
	s_endpgm                                                                ; 00001654: bfb00000
	.size                   saxpy, .-saxpy
	.fill                   106, 4, 0xbf9f0000

	.section                .rodata, "a", @progbits
	.p2align                6

	.amdhsa_kernel          saxpy
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 24
		.amdhsa_user_sgpr_count 2
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_wavefront_size32 1
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_next_free_vgpr 8
		.amdhsa_next_free_sgpr 106
		.amdhsa_reserve_vcc 1
		.amdhsa_float_denorm_mode_16_64 3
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
        .name: x
        .offset: 0
        .size: 8
        .value_kind: global_buffer
      - .address_space: global
        .name: !str y
        .offset: 8
        .size: 8
        .value_kind: global_buffer
      - .name: a
        .offset: 16
        .size: 4
        .value_kind: by_value
      - .name: !str n
        .offset: 20
        .size: 4
        .value_kind: by_value
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 24
    .max_flat_workgroup_size: 256
    .name: saxpy
    .private_segment_fixed_size: 0
    .reqd_workgroup_size: [256, 1, 1]
    .sgpr_count: 10
    .symbol: saxpy.kd
    .vgpr_count: 3
    .wavefront_size: 32
amdhsa.target: amdgcn-amd-amdhsa--gfx1201
amdhsa.version: [1, 2]
...
	.end_amdgpu_metadata
