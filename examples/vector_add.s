// c[i] = a[i] + b[i] for i < n, on gfx900 (Vega). Launch with 256 work-items a group.
//
// On entry s[0:1] points to the arguments, s2 is the group's index and v0 the work-item's.

.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.amdhsa_code_object_version 5

.text
.globl vector_add
.protected vector_add
.type vector_add, @function
.p2align 8                                  // a kernel starts on a multiple of 256 bytes
vector_add:
    s_load_dwordx4 s[4:7], s[0:1], 0        // a, b
    s_load_dwordx2 s[8:9], s[0:1], 16       // c
    s_load_dword s3, s[0:1], 24             // n
    v_lshl_add_u32 v0, s2, 8, v0            // i = group * 256 + work-item
    s_waitcnt lgkmcnt(0)                    // the scalar loads have arrived

    v_cmp_gt_u32 vcc, s3, v0
    s_and_b64 exec, exec, vcc               // turn off the lanes past the end
    s_cbranch_execz .Ldone

    v_lshlrev_b32 v0, 2, v0                 // byte offset
    global_load_dword v1, v0, s[4:5]
    global_load_dword v2, v0, s[6:7]
    s_waitcnt vmcnt(0)                      // the vector loads have arrived
    v_add_f32 v1, v1, v2
    global_store_dword v0, v1, s[8:9]
.Ldone:
    s_endpgm
.size vector_add, . - vector_add

// The descriptor tells the hardware which registers to reserve and what to put in them.
.rodata
.p2align 6
.amdhsa_kernel vector_add
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 28
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr   // the assembler keeps count
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel

// What the runtime needs to know to launch the kernel.
.amdgpu_metadata
---
amdhsa.version: [ 1, 2 ]
amdhsa.target: amdgcn-amd-amdhsa--gfx900
amdhsa.kernels:
  - .name: vector_add
    .symbol: vector_add.kd
    .args:
      - { .name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: c, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: n, .offset: 24, .size: 4, .value_kind: by_value }
    .kernarg_segment_size: 28
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 16
    .vgpr_count: 3
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [ 256, 1, 1 ]
...
.end_amdgpu_metadata
