// Loops, divergent branches, integer division and a switch.
#include "common.h"

kernel void collatz(global uint *steps, ulong first) {
  uint count = 0;
  for (ulong n = first + ITEM; n > 1 && count < 1000; count++)
    n = n & 1 ? 3 * n + 1 : n / 2;
  steps[ITEM] = count;
}

kernel void sparse_rows(global float *y, global const float *values, global const int *columns,
                        global const int *starts, global const float *x, int stride) {
  float sum = 0;
  for (int at = starts[ITEM]; at < starts[ITEM + 1]; at++)
    sum += values[at] * x[columns[at] / stride];
  y[ITEM] = sum;
}

kernel void interpret(global int *results, constant uchar *program, int length) {
  int value = ITEM;
  for (int at = 0; at < length; at++) {
    switch (program[at]) {
    case 0: value += 77777; break;
    case 1: value = value << 3 | (uint)value >> 29; break;
    case 2: value = __builtin_popcount(value); break;
    case 3: value %= length; break;
    case 4: value = value < 0 ? -value : value; break;
    case 7: at += value & 1; break;
    default: return;
    }
  }
  results[ITEM] = value;
}
