// A missing wait.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.globl f
.type f, @function
f:
    s_waitcnt 0
    global_load_dword v1, v[2:3], off
    v_mov_b32 v0, v1
    s_endpgm
