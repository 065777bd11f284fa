// Loads that go straight into LDS, stores that others wait for, and doubles beside singles.
#include "../../../../kernels/common.h"

// In expert mode, clang 22 takes an asynchronous load for arithmetic and does not guard it.
#if defined(__gfx1250__) && !defined(EXPERT)
#define COPY(from, at, to) __builtin_amdgcn_global_load_async_to_lds_b32(from + at, to + LANE, 0, 0)
#define LANDED(later) __builtin_amdgcn_s_wait_asynccnt(later)
#elif defined(__GFX9__) || defined(__GFX10__)
// Through a buffer, since clang 22 counts `global_load_lds` on lgkmcnt and so waits too little.
#define BUFFER(base) __builtin_amdgcn_make_buffer_rsrc(base, 0, -1, 0)
#define COPY(from, at, to) __builtin_amdgcn_raw_ptr_buffer_load_lds(BUFFER(from), to, 4, (at) * 4, 0, 0, 0)
#define LANDED(later)
#endif

#ifdef COPY
kernel void copy_once(global int *in, global int *out) {
  local int tile[GROUP];
  COPY(in, ITEM, tile);
  LANDED(0);
  BARRIER();
  out[ITEM] = tile[LANE ^ 1];
}

kernel void copy_ahead(global int *in, global int *out, int n) {
  local int even[GROUP], odd[GROUP];
  int sum = 0;
  COPY(in, ITEM, even);
  for (int k = 1; k < n; k += 2) {
    COPY(in, k * n + ITEM, odd);
    LANDED(1);
    sum += even[LANE ^ 1];
    COPY(in, k * n + n + ITEM, even);
    LANDED(1);
    sum *= odd[LANE ^ 2];
  }
  out[ITEM] = sum;
}
#endif

kernel void publish(global double *data, global int *flag, int n) {
  int spare[40];
  for (int k = 0; k < 40; k++) spare[k] = flag[k + LANE];
  data[ITEM] = __builtin_floor(data[LANE] / spare[n]) + __builtin_amdgcn_sinf(data[n]);
  __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}
