// Calls, recursion, and arrays in scratch memory.
#include "common.h"

OUT_OF_LINE static void sort(private int *values, int count) {
  for (int at = 1; at < count; at++) {
    int value = values[at], hole = at;
    for (; hole > 0 && values[hole - 1] > value; hole--)
      values[hole] = values[hole - 1];
    values[hole] = value;
  }
}

OUT_OF_LINE int paths(int across, int down) {
  return across && down ? paths(across - 1, down) + paths(across, down - 1) : 1;
}

kernel void median(global int *out, global const int *in, int count) {
  int window[100];
  for (int at = 0; at < count; at++)
    window[at] = in[ITEM + at];
  sort(window, count);
  out[ITEM] = window[count / 2];
}

kernel void lattice(global int *out) { out[ITEM] = paths(LANE & 7, 4); }
