.wavesmith_options legacy-abi+
.hsa_code_object_version 2, 1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
.globl old
.p2align 8
.amdgpu_hsa_kernel old
old:
  .amd_kernel_code_t
    workitem_vgpr_count = 4
    wavefront_sgpr_count = 10
  .end_amd_kernel_code_t
1: s_cbranch_scc0 1b
  s_endpgm
