// Local memory: static tiles, a dynamic buffer, and barriers.
#include "common.h"

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void multiply(global float4 *c, global const float *a, global const float4 *b, int size) {
  local float left[16][17];
  local float4 right[16][16];
  uint row = LANE / 16, column = LANE % 16;
  float4 sum = 0;
  for (int tile = 0; tile < size; tile += 16) {
    left[row][column] = a[row * size + tile + column];
    right[row][column] = b[(tile + row) * size + column];
    BARRIER();
#pragma unroll
    for (int k = 0; k < 16; k++)
      sum += left[row][k] * right[k][column];
    BARRIER();
  }
  c[ITEM] = sum;
}

kernel void prefix_sum(global long *values, local long *shared) {
  shared[LANE] = values[ITEM];
  for (uint step = 1; step < GROUP; step *= 2) {
    BARRIER();
    long earlier = LANE >= step ? shared[LANE - step] : 0;
    BARRIER();
    shared[LANE] += earlier;
  }
  values[ITEM] = shared[LANE] + __builtin_amdgcn_ds_swizzle(LANE, 0x041f);
}
