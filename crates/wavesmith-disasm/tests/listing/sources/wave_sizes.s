; Kernels of both wave sizes, and a descriptor that has no directives.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
.globl wide, narrow, narrow.kd
.protected narrow
.wavesmith_options wavefrontsize64+
.p2align 8
.type wide, @function
wide:
  v_cmp_eq_u32 vcc, v0, v1
  s_endpgm
.wavesmith_options wavefrontsize32+
.p2align 8
.type narrow, @function
narrow:
  v_cmp_eq_u32 vcc_lo, v0, v1
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel wide
  .amdhsa_next_free_vgpr 2
  .amdhsa_next_free_sgpr 0
  .amdhsa_wavefront_size32 0
.end_amdhsa_kernel
.type narrow.kd, @object
.size narrow.kd, 64
narrow.kd:
  .long 0, 0, 0, 0
  .quad narrow@rel64+16
  .long 0, 0, 0, 0, 0, 0, 0x60af0040, 0x80, 0x400, 0

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: wide, .symbol: wide.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 4,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
     .sgpr_count: 2, .vgpr_count: 2, .max_flat_workgroup_size: 256}
.end_amdgpu_metadata
