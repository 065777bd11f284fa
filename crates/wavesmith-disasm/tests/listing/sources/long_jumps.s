; The other ways to add to the PC.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.Lback:
  s_getpc_b64 s[2:3]
  s_add_i32 s6, .Lahead, 4
  s_add_u32 s2, s2, s6
  s_addc_u32 s3, s3, 0
  s_setpc_b64 s[2:3]
.Lahead:
  s_getpc_b64 s[2:3]
  s_add_i32 s6, .Lback, 4
  s_abs_i32 s6, s6
  s_sub_u32 s2, s2, s6
  s_subb_u32 s3, s3, 0
  s_getpc_b64 vcc
.Lafter:
  s_sub_u32 vcc_lo, vcc_lo, .Lafter-.Lahead
  s_subb_u32 vcc_hi, vcc_hi, 0
  s_setpc_b64 vcc
  ; These cannot be made symbolic.
  s_getpc_b64 s[0:1]
  s_load_dword s2, s[0:1], 0x40
  s_branch 0x1000
  ; This one lands inside an instruction.
  s_cbranch_scc0 1
  v_add_f32_e64 v0, v1, v2
  .long 0xd1010007, 0x0001ff03
  .byte 1, 2
