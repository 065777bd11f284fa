// A dropped spelling.
.hsa_code_object_version 2, 1
.amdgpu_hsa_kernel old
.p2align 8
old:
.amd_kernel_code_t
    wavefront_size = 6
    wavefront_sgpr_count = 8
    workitem_vgpr_count = 4
.end_amd_kernel_code_t
    s_endpgm
