// D = A * B for a 32xK and a Kx32 matrix of floats on gfx942 (MI300), through two buffers in LDS.
// A is stored by columns, B and D by rows, and K is a multiple of 8. Launch one group of 256
// work-items: each of its four waves makes a quarter of D.
//
// On entry s[0:1] points to the arguments and v0 is the work-item's index.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.amdhsa_code_object_version 5

.set TILE, 8 * 32 * 4                       // bytes of A, or of B, for eight values of k

.text
.globl tiled_gemm
.protected tiled_gemm
.type tiled_gemm, @function
.p2align 8                                  // a kernel starts on a multiple of 256 bytes
tiled_gemm:
    s_load_dwordx4 s[4:7], s[0:1], 0        // a, b
    s_load_dwordx2 s[8:9], s[0:1], 16       // d
    s_load_dword s3, s[0:1], 24             // K
    v_lshlrev_b32 v1, 2, v0                 // the word of each tile that this work-item copies,
    v_mov_b32 v2, v1                        // and where in LDS it goes
    v_and_b32 v3, 15, v0
    v_bfe_u32 v4, v0, 4, 2
    v_bfe_u32 v5, v0, 7, 1                  // the wave's half of the rows,
    v_bfe_u32 v6, v0, 6, 1                  // and of the columns
    v_lshl_add_u32 v6, v6, 4, v3
    v_lshl_add_u32 v7, v5, 2, v4
    v_lshl_add_u32 v7, v7, 7, v6
    v_lshlrev_b32 v7, 2, v7                 // byte offset of the first of this lane's four rows of D
    v_lshl_add_u32 v5, v5, 4, v3
    v_lshl_add_u32 v5, v4, 5, v5
    v_lshlrev_b32 v5, 2, v5                 // where it reads A in LDS,
    v_lshl_add_u32 v6, v4, 5, v6
    v_lshlrev_b32 v6, 2, v6                 // and B
    v_mov_b64 v[16:17], 0
    v_mov_b64 v[18:19], 0
    s_waitcnt lgkmcnt(0)

    global_load_dword v8, v1, s[4:5]
    global_load_dword v9, v1, s[6:7]
    s_waitcnt vmcnt(0)
    ds_write2st64_b32 v2, v8, v9 offset1:TILE / 256
    s_waitcnt lgkmcnt(0)
    s_barrier                               // the first tiles are in LDS

.Ltile:
    s_sub_u32 s3, s3, 8
    s_cmp_eq_u32 s3, 0
    s_cbranch_scc1 .Lmultiply
    v_add_u32 v1, TILE, v1                  // the next tiles load while these are multiplied
    global_load_dword v8, v1, s[4:5]
    global_load_dword v9, v1, s[6:7]
.Lmultiply:
    ds_read_b32 v10, v5
    ds_read_b32 v11, v6 offset:TILE
    ds_read_b32 v12, v5 offset:TILE / 2
    ds_read_b32 v13, v6 offset:TILE + TILE / 2
    s_waitcnt lgkmcnt(2)
    v_mfma_f32_16x16x4_f32 v[16:19], v10, v11, v[16:19]
    s_waitcnt lgkmcnt(0)
    v_mfma_f32_16x16x4_f32 v[16:19], v12, v13, v[16:19]
    s_cbranch_scc1 .Lstore

    v_xor_b32 v2, 2 * TILE, v2              // on to the other buffer
    v_xor_b32 v5, 2 * TILE, v5
    v_xor_b32 v6, 2 * TILE, v6
    s_waitcnt vmcnt(0)
    ds_write2st64_b32 v2, v8, v9 offset1:TILE / 256
    s_waitcnt lgkmcnt(0)
    s_barrier                               // every wave has filled that buffer, and left this one
    s_branch .Ltile

.Lstore:
    s_nop 7                                 // no counter covers a matrix result
    s_nop 2
    global_store_dword v7, v16, s[8:9]
    global_store_dword v7, v17, s[8:9] offset:128
    global_store_dword v7, v18, s[8:9] offset:256
    global_store_dword v7, v19, s[8:9] offset:384
    s_endpgm
.size tiled_gemm, . - tiled_gemm

// The descriptor tells the hardware which registers to reserve and what to put in them.
.rodata
.p2align 6
.amdhsa_kernel tiled_gemm
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 28
    .amdhsa_group_segment_fixed_size 4 * TILE
    .amdhsa_accum_offset 20
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr   // the assembler keeps count
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel

// What the runtime needs to know to launch the kernel.
.amdgpu_metadata
---
amdhsa.version: [ 1, 2 ]
amdhsa.target: amdgcn-amd-amdhsa--gfx942
amdhsa.kernels:
  - .name: tiled_gemm
    .symbol: tiled_gemm.kd
    .args:
      - { .name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: d, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: k, .offset: 24, .size: 4, .value_kind: by_value }
    .kernarg_segment_size: 28
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 4096
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 16
    .vgpr_count: 20
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [ 256, 1, 1 ]
...
.end_amdgpu_metadata
