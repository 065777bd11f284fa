.amdgcn_target "amdgpu12.50-amd-amdhsa-unknown-gfx1250"
.Lstart:
  s_get_pc_i64 s[0:1]
  s_add_nc_u64 s[0:1], s[0:1], table@rel64+4
  s_get_pc_i64 s[0:1]
  s_add_nc_u64 s[0:1], s[0:1], outside@gotpcrel+4
  s_add_pc_i64 .Lstart-.Lafter
.Lafter:
  v_add_f32_e64 v0, v1, s2
  v_add_f16 v0.h, v1.l, v2.h
  s_endpgm
  .fill 32, 4, 0xbf9f0000
.rodata
table: .asciz "a \"quoted\" text\n"
