// C = A * transpose(B) for square matrices of halves, in tiles through LDS. Each of a workgroup's four
// waves makes a quarter of a tile of C.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
enum { TILE = 128, DEPTH = 32, PITCH = DEPTH + 8 };

static void synchronize(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

kernel void product(global const half *a, global const half *b, global float *c, uint side) {
  local half tiles[2][TILE][PITCH] __attribute__((aligned(16)));
  uint item = __builtin_amdgcn_workitem_id_x(), own = item % 16, quad = item / 16 % 4 * 4;
  uint top = __builtin_amdgcn_workgroup_id_y() * TILE, left = __builtin_amdgcn_workgroup_id_x() * TILE;
  uint row = item / 128 * 64, column = item / 64 % 2 * 64;
  float4 sums[4][4] = {0};
  for (uint start = 0; start < side; start += DEPTH) {
    for (uint half_tile = 0; half_tile < TILE; half_tile += 64) {
      uint i = half_tile + item / 4, k = item % 4 * 8;
      *(local half8 *)&tiles[0][i][k] = *(global const half8 *)&a[(top + i) * side + start + k];
      *(local half8 *)&tiles[1][i][k] = *(global const half8 *)&b[(left + i) * side + start + k];
    }
    synchronize();
    for (uint k = 0; k < DEPTH; k += 16)
      for (uint i = 0; i < 4; i++)
        for (uint j = 0; j < 4; j++)
          sums[i][j] = __builtin_amdgcn_mfma_f32_16x16x16f16(
              *(local half4 *)&tiles[0][row + 16 * i + own][k + quad],
              *(local half4 *)&tiles[1][column + 16 * j + own][k + quad], sums[i][j], 0, 0, 0);
    synchronize();
  }
  for (uint i = 0; i < 4; i++)
    for (uint j = 0; j < 4; j++)
      for (uint k = 0; k < 4; k++)
        c[(top + row + 16 * i + quad + k) * side + left + column + 16 * j + own] = sums[i][j][k];
}
