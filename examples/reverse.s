// Reverses each block of 256 words in place, through LDS, on gfx1030 (RDNA 2) in waves of 32.
// Launch one group of 256 work-items for each block.
//
// On entry s[0:1] points to the arguments, s2 is the group's index and v0 the work-item's.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
.amdhsa_code_object_version 5

.text
.globl reverse
.protected reverse
.type reverse, @function
.p2align 8                                  // a kernel starts on a multiple of 256 bytes
reverse:
    s_load_dwordx2 s[0:1], s[0:1], 0        // data
    v_lshlrev_b32 v0, 2, v0                 // byte offset in the block
    v_lshl_add_u32 v1, s2, 10, v0           // byte offset in the data
    s_waitcnt lgkmcnt(0)

    global_load_dword v2, v1, s[0:1]
    s_waitcnt vmcnt(0)
    ds_write_b32 v0, v2
    s_waitcnt lgkmcnt(0)                    // this wave's words are in LDS,
    s_barrier                               // and now every wave's are

    v_sub_nc_u32 v0, 255 * 4, v0
    ds_read_b32 v2, v0
    s_waitcnt lgkmcnt(0)
    global_store_dword v1, v2, s[0:1]
    s_endpgm
.size reverse, . - reverse

// The instruction cache reads ahead, so mapped bytes must follow the last instruction.
.p2alignl 7, 0xbf9f0000                     // s_code_end
.fill 96, 4, 0xbf9f0000

// The descriptor tells the hardware which registers to reserve and what to put in them.
.rodata
.p2align 6
.amdhsa_kernel reverse
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 8
    .amdhsa_group_segment_fixed_size 1024
    .amdhsa_wavefront_size32 1
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr   // the assembler keeps count
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel

// What the runtime needs to know to launch the kernel.
.amdgpu_metadata
---
amdhsa.version: [ 1, 2 ]
amdhsa.target: amdgcn-amd-amdhsa--gfx1030
amdhsa.kernels:
  - .name: reverse
    .symbol: reverse.kd
    .args:
      - { .name: data, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 1024
    .private_segment_fixed_size: 0
    .wavefront_size: 32
    .sgpr_count: 5
    .vgpr_count: 3
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [ 256, 1, 1 ]
...
.end_amdgpu_metadata
