; Loops, calls and tables. Whatever is pointed at starts with a number of its own.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"

.macro address_of symbol, kind=rel32
  s_getpc_b64 s[4:5]
  s_add_u32 s4, s4, \symbol@\kind@lo+4
  s_addc_u32 s5, s5, \symbol@\kind@hi+12
.endm

.macro descriptor name
  .pushsection .rodata
  .p2align 6
  .amdhsa_kernel \name
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 96
    .amdhsa_accum_offset 8
    .amdhsa_group_segment_fixed_size 32768
  .end_amdhsa_kernel
  .popsection
.endm

.type _Z5twicei, @function
_Z5twicei:
  s_movk_i32 s90, 1
  v_add_u32 v0, v0, v0
  s_setpc_b64 s[30:31]
.size _Z5twicei, .-_Z5twicei

.globl sum
.p2align 8
.type sum, @function
sum:
  s_movk_i32 s90, 2
.Louter:
  s_movk_i32 s90, 3
  address_of primes
  s_getpc_b64 s[4:5]
  s_add_u32 s4, s4, primes@rel32@lo+12
  s_addc_u32 s5, s5, primes@rel32@hi+20
.Linner:
  s_movk_i32 s90, 4
  address_of _Z5twicei
  s_swappc_b64 s[30:31], s[4:5]
  s_cbranch_scc1 .Linner
  s_cbranch_execz .Ldone
  address_of later
  s_call_b64 s[30:31], _Z5twicei
  address_of shared, gotpcrel32
  address_of private, gotpcrel32
  s_branch .Louter
.Ldone:
  s_movk_i32 s90, 5
  s_endpgm
.size sum, .-sum
descriptor sum

.globl far
.p2align 8
.type far, @function
far:
  s_movk_i32 s90, 6
  s_getpc_b64 s[4:5]
.Lafter:
  s_add_u32 s4, s4, (.Ldone-.Lafter)&0xffffffff
  s_addc_u32 s5, s5, (.Ldone-.Lafter)>>32
  s_setpc_b64 s[4:5]
.size far, .-far
descriptor far

.type later, @function
later:
  s_movk_i32 s90, 7
  s_setpc_b64 s[30:31]
.size later, .-later

.rodata
.type primes, @object
primes: .long 101, 103, 107, 109
.size primes, 16

.data
.globl shared, private
.hidden private
.type shared, @object
shared: .long 200
.size shared, 4
.type private, @object
private: .long 201
.size private, 4
pointers: .quad later, primes+4, shared
