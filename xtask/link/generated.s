// A kernel in the styles that generators write. `hot-first` assembles it to learn which functions
// they need. It is never run.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"
.include "generated.inc"

/* Registers by name */
.set vgprValuC, 0
.set vgprOffset, 64 + (1 << 2)
.set sgprSrd, 8
.set Limit, 0xffffffff
unroll = 0

.text
.protected generated
.globl generated
.p2align 8
.type generated,@function
generated:
	s_load_dwordx4 s[sgprSrd:sgprSrd+3], s[0:1], 0x0   // a resource
	s_waitcnt lgkmcnt(0) & vmcnt(0)
	s_getpc_b64 s[4:5]
	s_add_i32 s6, label_End, 0x4                       ; a distance
	s_cmpk_eq_u32 s6, 0x10
	s_cbranch_scc1 label_End
label_Loop:
.rept 40
	_buffer_load_b32 v[vgprValuC+unroll], v[vgprOffset], s[sgprSrd:sgprSrd+3], 0, offen offset:4*unroll
	.scale vgprValuC+unroll, sgprSrd+2
	v_mfma_f32_16x16x4f32 a[0+0:3+0], v[vgprValuC+unroll], v[vgprOffset], a[0:3]
	v_accvgpr_read_b32 v[vgprValuC+1], acc0
	ds_write2_b32 v[vgprOffset], v0, v1 offset0:unroll offset1:64
	ds_read_b128 v[0:3], v[vgprOffset] offset:0+256
	v_cndmask_b32 v1, -1, v2, s[4:5]
	v_add_co_u32 v1, vcc, Limit, v2
	v_fma_f32 v1, -v2, abs(v3), 1.0
	v_pk_mul_f16 v1, v2, v3 op_sel_hi:[1,0]
	v_cvt_f32_f16_sdwa v1, v2 src0_sel:WORD_1
	v_mov_b32_dpp v1, v2 row_shr:1
	global_store_dwordx2 v[0:1], v[2:3], off glc slc
	s_barrier
	unroll = unroll + 1
.endr
.long 0xD3D94000, 0x18000080
.long 0xD3D94001, 0x18000080
.long 0xBF800000
	s_branch label_Loop
label_End:
	s_endpgm
.set vgprOffset, UNDEF

.rodata
.p2align 6
.amdhsa_kernel generated
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 80
  .amdhsa_next_free_sgpr 16
  .amdhsa_accum_offset 72
.end_amdhsa_kernel

.amdgpu_metadata
---
custom.config:
  Tuned: true
amdhsa.version:
  - 1
  - 2
amdhsa.kernels:
  - .name: generated
    .symbol: 'generated.kd'
    .language: "OpenCL C"
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 16
    .vgpr_count: 80
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
    .args:
      - { .name: p, .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global, .is_const: false }
      - .name: n
        .size: 4
        .offset: 8
        .value_kind: by_value
        .value_type: u32
...
.end_amdgpu_metadata
