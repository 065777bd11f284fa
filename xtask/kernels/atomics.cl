// Atomics on local and global memory, and a compare-and-swap loop.
#include "common.h"

kernel void histogram(global uint *totals, global const uchar *bytes, global ulong *largest) {
  local uint counts[GROUP];
  counts[LANE] = 0;
  BARRIER();
  uint earlier = __atomic_fetch_add(&counts[bytes[ITEM]], 1, __ATOMIC_RELAXED);
  BARRIER();
  __atomic_fetch_add(&totals[LANE], counts[LANE], __ATOMIC_SEQ_CST);
  __atomic_fetch_max(largest, (ulong)earlier << 32 | ITEM, __ATOMIC_RELEASE);
}

kernel void scale(global uint *bits, float factor) {
  uint seen = __atomic_load_n(bits, __ATOMIC_ACQUIRE), wanted;
  do
    wanted = __builtin_astype(__builtin_astype(seen, float) * factor, uint);
  while (!__atomic_compare_exchange_n(bits, &seen, wanted, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
}
