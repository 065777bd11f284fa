// Constant tables, a table of pointers, and variables at program scope.
#include "common.h"

constant uint primes[8] = {2, 3, 5, 7, 11, 13, 17, 65521};
constant double weights[3] = {0.25, -1.0 / 3, 6.02e23};
constant char *constant names[3] = {"north", "east", "tab\t\"quoted\"\n"};
global uint launches;
global int offsets[4] = {9, -9, 900, -900};
__attribute__((weak)) global int bias = 3;

kernel void look_up(global double *out, global const uint *keys) {
  uint key = keys[ITEM];
  out[ITEM] = weights[key % 3] * primes[key & 7] + names[key % 3][key >> 30] + offsets[key & 3] + bias;
  launches++;
}
