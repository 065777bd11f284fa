// D = A * B for a 16x4 and a 4x16 matrix of floats, with one matrix instruction of gfx942 (MI300).
// A is stored by columns, B and D by rows. Launch one group of 64 work-items.
//
// On entry s[0:1] points to the arguments and v0 is the lane.

.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.amdhsa_code_object_version 5

.text
.globl matrix_multiply
.protected matrix_multiply
.type matrix_multiply, @function
.p2align 8                                  // a kernel starts on a multiple of 256 bytes
matrix_multiply:
    s_load_dwordx4 s[4:7], s[0:1], 0        // a, b
    s_load_dwordx2 s[2:3], s[0:1], 16       // d
    v_and_b32 v0, 63, v0
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)

    global_load_dword v2, v1, s[4:5]        // A[lane % 16][lane / 16]
    global_load_dword v3, v1, s[6:7]        // B[lane / 16][lane % 16]
    v_lshrrev_b32 v1, 4, v0
    v_and_b32 v0, 15, v0
    v_lshl_add_u32 v0, v1, 6, v0
    v_lshlrev_b32 v0, 2, v0                 // byte offset of D[4 * (lane / 16)][lane % 16]
    s_waitcnt vmcnt(0)

    v_mfma_f32_16x16x4_f32 v[4:7], v2, v3, 0
    s_nop 7                                 // no counter covers a matrix result:
    s_nop 2                                 // idle until its eight passes are through

    global_store_dword v0, v4, s[2:3]       // each lane holds four rows of one column
    global_store_dword v0, v5, s[2:3] offset:64
    global_store_dword v0, v6, s[2:3] offset:128
    global_store_dword v0, v7, s[2:3] offset:192
    s_endpgm
.size matrix_multiply, . - matrix_multiply

// The descriptor tells the hardware which registers to reserve and what to put in them.
.rodata
.p2align 6
.amdhsa_kernel matrix_multiply
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 24
    .amdhsa_accum_offset 8
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr   // the assembler keeps count
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel

// What the runtime needs to know to launch the kernel.
.amdgpu_metadata
---
amdhsa.version: [ 1, 2 ]
amdhsa.target: amdgcn-amd-amdhsa--gfx942
amdhsa.kernels:
  - .name: matrix_multiply
    .symbol: matrix_multiply.kd
    .args:
      - { .name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: d, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global }
    .kernarg_segment_size: 24
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 14
    .vgpr_count: 8
    .max_flat_workgroup_size: 64
    .reqd_workgroup_size: [ 64, 1, 1 ]
...
.end_amdgpu_metadata
