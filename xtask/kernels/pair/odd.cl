// The other half of even.cl.
#include "../common.h"

int is_even(uint n);
extern global uint depth;
constant int answers[2] = {0, 1};

OUT_OF_LINE int is_odd(uint n) {
  depth++;
  return n ? is_even(n - 1) : answers[0];
}

kernel void mark_odd(global int *marks) { marks[ITEM] = is_odd(ITEM); }
