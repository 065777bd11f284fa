// Doubles, halves, and conversions between them.
#include "common.h"

kernel void orbit(global double2 *positions, global double2 *speeds, double step, int steps) {
  double2 position = positions[ITEM], speed = speeds[ITEM];
  while (steps--) {
    double square = position.x * position.x + position.y * position.y + 1e-9;
    speed -= position * (step * 39.478 / (square * __builtin_sqrt(square)));
    position += speed * step;
  }
  positions[ITEM] = position;
  speeds[ITEM] = speed;
}

kernel void activate(global half2 *pairs, global half *singles, global short *levels, half slope) {
  half2 pair = pairs[ITEM] * slope + (half2)(0.5h, -3.25h);
  half single = singles[ITEM];
  pairs[ITEM] = pair;
  singles[ITEM] = single < 0 ? single / slope : __builtin_fabsf16(pair.y);
  levels[ITEM] = (short)(__builtin_floor((double)pair.x) * 127.5);
}
