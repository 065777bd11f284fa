// This and odd.cl call each other and share data, so they link only together.
#include "../common.h"

int is_odd(uint n);
extern constant int answers[2];
global uint depth;

OUT_OF_LINE int is_even(uint n) { return n ? is_odd(n - 1) : answers[1]; }

kernel void mark_even(global int *marks) { marks[ITEM] = is_even(ITEM); }
