// y[i] = a * x[i] + y[i] for i < n, on gfx1201 (RDNA 4). Launch with 256 work-items a group.
//
// On entry s[0:1] points to the arguments, ttmp9 is the group's index and v0 the work-item's.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"
.amdhsa_code_object_version 5

.text
.globl saxpy
.protected saxpy
.type saxpy, @function
.p2align 8                                  // a kernel starts on a multiple of 256 bytes
saxpy:
    s_load_b128 s[4:7], s[0:1], 0           // x, y
    s_load_b64 s[2:3], s[0:1], 16           // a, n
    v_lshl_add_u32 v0, ttmp9, 8, v0         // i = group * 256 + work-item
    s_wait_kmcnt 0                          // gfx12 counts each kind of access on its own

    v_cmpx_gt_u32_e32 s3, v0                // turn off the lanes past the end
    s_cbranch_execz .Ldone

    v_lshlrev_b32 v0, 2, v0                 // byte offset
    global_load_b32 v1, v0, s[4:5]
    global_load_b32 v2, v0, s[6:7]
    s_wait_loadcnt 0
    v_fmac_f32 v2, s2, v1
    global_store_b32 v0, v2, s[6:7]
.Ldone:
    s_endpgm
.size saxpy, . - saxpy

// The instruction cache reads ahead, so mapped bytes must follow the last instruction.
.p2alignl 7, 0xbf9f0000                     // s_code_end
.fill 96, 4, 0xbf9f0000

// The descriptor tells the hardware which registers to reserve and what to put in them.
.rodata
.p2align 6
.amdhsa_kernel saxpy
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 24
    .amdhsa_wavefront_size32 1
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr   // the assembler keeps count
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel

// What the runtime needs to know to launch the kernel.
.amdgpu_metadata
---
amdhsa.version: [ 1, 2 ]
amdhsa.target: amdgcn-amd-amdhsa--gfx1201
amdhsa.kernels:
  - .name: saxpy
    .symbol: saxpy.kd
    .args:
      - { .name: x, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: y, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: a, .offset: 16, .size: 4, .value_kind: by_value }
      - { .name: n, .offset: 20, .size: 4, .value_kind: by_value }
    .kernarg_segment_size: 24
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 32
    .sgpr_count: 10
    .vgpr_count: 3
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [ 256, 1, 1 ]
...
.end_amdgpu_metadata
