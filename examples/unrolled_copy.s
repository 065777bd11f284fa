// Copies UNROLL words a work-item on gfx90a (MI200), written with macros and named registers.
// Launch one group of 64 work-items for each 64 * UNROLL words.
//
//     wavesmith as unrolled_copy.s -D UNROLL=8      picks another size
//     wavesmith as unrolled_copy.s -E               shows what the macros expand to

.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.amdhsa_code_object_version 5

.ifndef UNROLL
    .set UNROLL, 4
.endif
.if UNROLL < 1 || UNROLL > 16
    .error "UNROLL must be from 1 to 16"
.endif

.set STRIDE, 64 * 4                         // bytes that one instruction moves
.set from, 4                                // scalar registers
.set to, 6
.set offset, 1                              // vector registers
.set word, 2

.macro for_each_word action
    .set i, 0
    .rept UNROLL
        \action i
        .set i, i + 1
    .endr
.endm

.macro load n
    global_load_dword v[word + \n], v[offset], s[from:from + 1] offset:\n * STRIDE
.endm

.macro store n
    global_store_dword v[offset], v[word + \n], s[to:to + 1] offset:\n * STRIDE
.endm

.text
.globl unrolled_copy
.protected unrolled_copy
.type unrolled_copy, @function
.p2align 8                                  // a kernel starts on a multiple of 256 bytes
unrolled_copy:
    s_load_dwordx4 s[from:to + 1], s[0:1], 0
    s_mul_i32 s2, s2, UNROLL * STRIDE       // where this group starts
    v_lshl_add_u32 v[offset], v0, 2, s2
    s_waitcnt lgkmcnt(0)
    for_each_word load
    s_waitcnt vmcnt(0)
    for_each_word store
    s_endpgm
.size unrolled_copy, . - unrolled_copy

// The descriptor tells the hardware which registers to reserve and what to put in them.
.rodata
.p2align 6
.amdhsa_kernel unrolled_copy
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 16
    .amdhsa_accum_offset (word + UNROLL + 3) / 4 * 4
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr   // the assembler keeps count
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel

// What the runtime needs to know to launch the kernel.
.amdgpu_metadata
---
amdhsa.version: [ 1, 2 ]
amdhsa.target: amdgcn-amd-amdhsa--gfx90a
amdhsa.kernels:
  - .name: unrolled_copy
    .symbol: unrolled_copy.kd
    .args:
      - { .name: from, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: to, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 14
    .vgpr_count: 20
    .max_flat_workgroup_size: 64
    .reqd_workgroup_size: [ 64, 1, 1 ]
...
.end_amdgpu_metadata
