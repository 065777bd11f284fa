// Kernels whose results C defines exactly, for any input.

KERNEL(integers) {
  uint a = in[0], b = in[1], c = in[2];
  PUT(a + b); PUT(a - b); PUT(a * b); PUT(a * b + c); PUT(a + b + c); PUT((a ^ b) + c); PUT(-a);
  PUT((ulong)a * b >> 32); PUT((long)(int)a * (int)b >> 32);
  PUT((a & 0xffffff) * (b & 0xffffff) + c); PUT((uint)((int)a >> 8) * (uint)((int)b >> 8));
}

KERNEL(bits) {
  uint a = in[0], b = in[1], c = in[2];
  PUT(a & b | ~a & c); PUT(a | b | c); PUT(a ^ b ^ c); PUT(~(a ^ b)); PUT(a & b | c); PUT((a | ~b) ^ c);
  PUT(__builtin_popcount(a) + b); PUT(a ? __builtin_clz(a) : -1); PUT(a ? __builtin_ctz(a) : 32);
  PUT(__builtin_bitreverse32(a)); PUT(__builtin_bswap32(a));
}

KERNEL(shifts) {
  uint a = in[0], b = in[1], c = in[2];
  PUT(a << b); PUT(a >> b); PUT((int)a >> b); PUT((a << 3) + c); PUT((a + b) << 5); PUT(a << 9 | c);
  PUT(__builtin_rotateleft32(a, b)); PUT(((ulong)a << 32 | b) >> (c & 31));
  PUT(a >> 7 & 0x3ff); PUT((int)(a << 5) >> 20); PUT(((1u << b) - 1) << c);
}

KERNEL(division) {
  uint a = in[0], b = in[1] >> in[2] | 1;
  int divisor = (int)in[3] >> in[4] & ~1 | 2;
  PUT(a / b); PUT(a % b); PUT((int)a / divisor); PUT((int)a % divisor); PUT(a / 7); PUT((int)a % 1000);
  PUT((ushort)a / (ushort)b); PUT((char)a / ((char)b | 1));
}

KERNEL(longs) {
  ulong a = WIDE(0), b = WIDE(1), c = WIDE(2);
  PUT64(a + b); PUT64(a - b); PUT64(a * b); PUT64((ulong)in[0] * in[2] + c); PUT64((a << 3) + b);
  PUT64(a << c); PUT64(a >> c); PUT64((long)a >> c); PUT64(MIN(a, b)); PUT64(MAX((long)a, (long)b));
  PUT(__builtin_popcountl(a)); PUT(a ? __builtin_clzl(a) : 64);
}

KERNEL(long_division) {
  ulong a = WIDE(0), b = WIDE(1) >> in[4] | 1;
  PUT64(a / b); PUT64((long)a % (long)(b & ~1ul | 2));
}

KERNEL(shorts) {
  ushort a = in[0], b = in[1], c = in[2] >> 16;
  PUT((ushort)(a + b)); PUT((short)(a - c)); PUT((ushort)((uint)a * b + c)); PUT((ushort)(a << (b & 15)));
  PUT((short)a >> (c & 15)); PUT(MIN(a, c)); PUT(MAX((short)a, (short)b)); PUT((short)a < (short)c);
  PUT((ushort)(a ^ c) | (uint)(ushort)(b + c) << 16);
}

KERNEL(bytes) {
  uchar4 a = AS(uchar4, in[0]), b = AS(uchar4, in[1]);
  char4 c = AS(char4, in[2]), d = AS(char4, in[3]);
  PUT(AS(uint, a + b)); PUT(AS(uint, a * b)); PUT(AS(uint, a.wzxy)); PUT(AS(uint, c >> 2));
  PUT(AS(uint, (uchar4)(a.x, b.z, a.w, b.y))); PUT(a.y * c.z); PUT(AS(uint, MAX(c, d)));
  PUT(c.x * d.x + c.y * d.y + c.z * d.z + c.w * d.w); PUT(a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w + in[4]);
}

KERNEL(packed_shorts) {
  ushort2 a = AS(ushort2, in[0]), b = AS(ushort2, in[1]), c = AS(ushort2, in[2]);
  short2 s = AS(short2, a), t = AS(short2, b);
  PUT(AS(uint, a + b.yx)); PUT(AS(uint, a - b)); PUT(AS(uint, a * b + c)); PUT(AS(uint, a << b));
  PUT(AS(uint, s >> t.xx)); PUT(AS(uint, MIN(s, t))); PUT(AS(uint, MAX(a, b)));
  PUT(AS(uint, a + (ushort2)(3, 3))); PUT(AS(uint, a + (ushort2)(0xffff, 0))); PUT(AS(uint, a * (ushort2)(5, 900)));
}

KERNEL(saturation) {
  int a = in[0], b = in[1], c = in[2];
  PUT(__builtin_elementwise_add_sat(a, b)); PUT(__builtin_elementwise_sub_sat(a, b));
  PUT(__builtin_elementwise_add_sat(in[0], in[1])); PUT(__builtin_elementwise_sub_sat(in[0], in[1]));
  PUT(AS(uint, __builtin_elementwise_add_sat(AS(short2, a), AS(short2, b))));
  PUT(AS(uint, __builtin_elementwise_sub_sat(AS(ushort2, a), AS(ushort2, b))));
  PUT(MIN(MAX(a, -100), 1000)); PUT(MIN(MIN(a, b), c)); PUT(MAX(MIN(in[0], in[1]), in[2]));
  uint sum;
  PUT(__builtin_add_overflow(in[0], in[1], &sum)); PUT(__builtin_mul_overflow(in[0] >> 14, in[1] >> 16, &sum));
}

KERNEL(floats) {
  float a = F(0), b = F(1), c = F(2);
  PUTF(a + b); PUTF(a - b); PUTF(a * b); PUTF(__builtin_fmaf(a, b, c)); PUTF(-__builtin_fabsf(a) * c);
  PUTF(__builtin_fmaf(TAME(0), 1.7f, TAME(1))); PUTF(__builtin_fmaf(TAME(0), TAME(1), 0.3f));
  PUTF(TAME(2) * TAME(3) + TAME(4)); PUTF(__builtin_copysignf(a, b)); PUTF((a + b) * 2.0f);
  PUTF(__builtin_ldexpf(a, (int)in[3] >> 23));
}

KERNEL(float_division) {
  PUTF(F(0) / F(1)); PUTF(F(2) / F(3)); PUTF(TAME(4) / TAME(5)); PUTF(1.0f / F(6)); PUTF(__builtin_sqrtf(F(7)));
}

KERNEL(float_rounding) {
  float a = TAME(0), b = TAME(1);
  PUTF(__builtin_floorf(a)); PUTF(__builtin_ceilf(a)); PUTF(__builtin_truncf(F(2))); PUTF(__builtin_rintf(a));
  PUTF(__builtin_roundf(b)); PUTF(__builtin_fminf(a, b)); PUTF(__builtin_fmaxf(__builtin_fmaxf(a, b), TAME(2)));
  PUTF(__builtin_fminf(__builtin_fmaxf(a * 0.01f, 0.0f), 1.0f)); PUTF(__builtin_fminf(__builtin_fmaxf(a, -2.0f), 4.0f));
}

KERNEL(comparisons) {
  float a = F(0), b = F(1);
  double c = D(1), d = D(2);
  PUT((a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | !(a > b) << 4 | !(a >= b) << 5 | (a < b || a > b) << 6);
  PUT((c < d) | (c >= d) << 1 | (c != d) << 2 | __builtin_isunordered(c, d) << 3);
  PUT((H(0) < H(1)) | (H(0) >= H(2)) << 1 | (H(3) == H(4)) << 2);
  PUT(__builtin_isnan(a) | __builtin_isinf(a) << 1 | __builtin_isnormal(b) << 2 | __builtin_isfinite(c) << 3);
  PUT(__builtin_isfpclass(a, 0x92 << 2) | __builtin_isfpclass(H(1), 0x1a8) << 1 | __builtin_isfpclass(d, 0x234) << 2);
  PUT(in[0] < in[1] && (int)in[2] >= (int)in[3] || WIDE(2) > WIDE(3) ? in[4] : in[5]);
}

KERNEL(conversions) {
  PUTF(in[0]); PUTF((int)in[1]); PUTF(WIDE(1)); PUTF((long)WIDE(2)); PUTF((uchar)(in[0] >> 16)); PUTF(D(0));
  PUT((int)(TAME(0) * 999)); PUT((uint)__builtin_fabsf(TAME(1) * 1e7f)); PUT64((long)(TAME(2) * 1e15f));
  PUTD(F(3)); PUTD((int)in[4]); PUTD(WIDE(3)); PUT((int)((double)TAME(5) * 1e6)); PUTH(F(6)); PUTH(TAME(6)); PUTF(H(7));
  PUTH((short)in[0]); PUT((short)(half)TAME(1));
}

KERNEL(doubles) {
  double a = D(0), b = D(1), c = D(2), tame = (double)TAME(0) * TAME(1);
  PUTD(a + b); PUTD(a * b); PUTD(__builtin_fma(a, b, -c)); PUTD(tame - 0.1); PUTD(tame * 1e100 + 3.5);
  PUTD(__builtin_floor(tame)); PUTD(__builtin_rint(tame)); PUTD(__builtin_fmax(tame, 2.5));
  PUTD(__builtin_ldexp(a, (int)in[6] >> 20));
}

KERNEL(double_division) {
  PUTD(D(0) / D(1)); PUTD(D(2) / D(3)); PUTD((double)TAME(0) / TAME(1)); PUTD(__builtin_sqrt(D(1)));
}

KERNEL(halves) {
  half a = H(0), b = H(1), c = AS(half, (ushort)(in[2] >> 16));
  PUTH(a + b); PUTH(a - c); PUTH(a * b); PUTH(-a * c); PUTH(a * 3.5h + 1.0h); PUTH(a < b ? c : a);
  PUTH(__builtin_floorf16(a)); PUTF(__builtin_fmaf(a, c, TAME(3)));
}

KERNEL(packed_floats) {
  half2 a = AS(half2, in[0]), b = AS(half2, in[1]), sum = a + b.yx, product = -a * b + (half2)(1.0h, 1.0h);
  float2 c = (float2)(TAME(2), TAME(3)), d = (float2)(TAME(4), TAME(5));
  float2 e = c * d.yx + 1.0f, f = __builtin_elementwise_fma(c, -d, e.xx);
  PUTH(sum.x); PUTH(sum.y); PUTH(product.x); PUTH(product.y); PUTF(e.x); PUTF(e.y); PUTF(f.x); PUTF(f.y);
}

// Every value here is the same in all lanes, so that the scalar unit does the work.
KERNEL(uniform) {
  in -= 8 * id;
  for (int i = 0; i < 2; i++, in += 24) {
    uint a = in[0], b = in[1];
    PUT(a * b + (a >> b)); PUT((ulong)a * b >> 32); PUT(a / (b >> 20 | 1)); PUT(MIN((int)a, (int)b) ^ MAX(a, b));
    PUT(__builtin_popcount(a) + __builtin_clz(b | 1) + __builtin_bitreverse32(a)); PUT((int)(a << 3) >> 12);
    PUT64(WIDE(1) * WIDE(2) + (WIDE(3) >> a)); PUT((char)a + (short)b + (a & ~b)); PUT((int)a < -5 ? a : b + 300);
    PUTF(TAME(2) * TAME(3) + __builtin_floorf(TAME(4))); PUTH(H(5) * H(6)); PUT(TAME(0) < TAME(1));
  }
}

KERNEL(divergence) {
  uint value = in[0] % 500 + 1, steps = 0;
  for (; value != 1 && steps < 12; steps++) {
    if (value % 7 == 3) break;
    if (value & 1) value = 3 * value + 1;
    else if (value & 2) { value /= 2; continue; }
    else value /= 4;
    out[2] += value;
  }
  PUT(value); PUT(steps);
}

KERNEL(switches) {
  uint value = in[0];
  for (uint i = 0; i < (in[1] & 3); i++) switch (in[2 + i] % 6) {
    case 0: value += 17;
    case 1: value ^= in[7]; break;
    case 3: value *= 5; break;
    case 4: if (value & 1) return;
    default: value >>= 1;
  }
  PUT(value);
}

KERNEL(private_arrays) {
  uint words[40];
  uchar bytes[12];
  for (int i = 0; i < 8; i++) words[i * 5] = in[i], bytes[i] = in[i];
  words[in[0] % 8 * 5] += 3;
  bytes[in[1] % 8] ^= 0x55;
  PUT(words[in[2] % 8 * 5]); PUT((char)bytes[in[3] % 8]); PUT(bytes[in[4] % 8]);
}

KERNEL(indexed_registers) {
  typedef uint uint16 __attribute__((ext_vector_type(16)));
  uint16 all16 = (uint16)(*(global const uint4 *)in, *(global const uint4 *)(in + 4), 1, 2, 3, 4, id, 6, 7, 8);
  all16[group() * 5 + 2] = 99;
  all16[in[0] & 15] += 1;
  PUT(all16[in[1] & 15]); PUT(all16[group() * 3 + 7]);
}

CALLED uint mix(uint a, uint b) { return a * 31 + (b ^ a >> 3); }
CALLED uint mix_twice(uint value, uint by) { return by ? mix(mix(value + 1, by), value) : value; }
KERNEL(calls) {
  PUT(mix(in[0], in[1]));
  if (in[2] & 1) PUT(mix_twice(in[3], in[4] & 3));
}

CALLED uint exchange(uint *place, uint value) {
  uint old = *place;
  *place = value;
  return old;
}
KERNEL(flat_pointers) {
  uint own[2] = {in[0], in[1]};
  lds[id] = in[2];
  out[8] = in[3];
  uint *places[3] = {&own[in[4] & 1], &lds[id], &out[8]};
  PUT(exchange(places[in[5] % 3], 77)); PUT(own[0]); PUT(own[1]); PUT(lds[id]);
}

constant ushort squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};
constant ushort cubes[8] = {0, 1, 8, 27, 64, 125, 216, 343};
constant ushort *constant powers[2] = {squares, cubes};
KERNEL(tables) {
  PUT(squares[in[0] & 7]); PUT(powers[in[1] & 1][in[2] & 7]); PUT(cubes[group() + 3]);
}

KERNEL(widths) {
  global const uchar *bytes = (global const uchar *)in;
  *(global uint4 *)out = ((global const uint4 *)in)[1].wzyx;
  *(global uint2 *)(out + 4) = *(global const uint2 *)(in + 2);
  ((global uchar *)out)[24 + (id & 3)] = in[0] >> 16;
  ((global ushort *)out)[14 + (id & 1)] = in[1] >> 16;
  out += 8;
  PUT(bytes[id & 31]); PUT((char)bytes[id * 3 & 31]); PUT(((global const short *)in)[id & 15]);
  PUT(AS(uint, (ushort2)(((global const ushort *)in)[id & 7], bytes[id & 15])));
  uint unaligned;
  __builtin_memcpy(&unaligned, bytes + id % 28, 4);
  PUT(unaligned);
}

KERNEL(transpose) {
  ((local uint4 *)lds)[id] = *(global const uint4 *)in;
  sync();
  PUT(lds[id]); PUT(lds[id + ITEMS]); PUT(lds[id + 2 * ITEMS]); PUT64(((local ulong *)lds)[ITEMS - 1 - id]);
  PUT(((local char *)lds)[id * 7]); PUT(((local ushort *)lds)[id * 3]);
  sync();
  ((local uchar *)lds)[ITEMS - 1 - id] = in[5];
  sync();
  PUT(lds[id / 4]);
}

KERNEL(prefix_sums) {
  lds[id] = in[0];
  for (uint step = 1; step < ITEMS; step *= 2) {
    sync();
    uint before = id >= step ? lds[id - step] : 0;
    sync();
    lds[id] += before;
  }
  PUT(lds[id]);
}

KERNEL(lds_atomics) {
  lds[id] = id;
  sync();
  __sync_fetch_and_add(&lds[in[0] & 7], in[1]);
  __sync_fetch_and_xor(&lds[8 + (in[0] & 7)], in[2]);
  __sync_fetch_and_umax(&lds[16 + (in[0] & 3)], in[3]);
  __sync_fetch_and_min((local int *)&lds[20], in[4]);
  __sync_fetch_and_add((local ulong *)&lds[22], WIDE(3));
  sync();
  PUT(lds[id]);
  sync();
  PUT(__sync_val_compare_and_swap(&lds[id], 40 + (in[5] & 3), 5)); PUT(__sync_lock_test_and_set(&lds[id], 6)); PUT(lds[id]);
}

KERNEL(global_atomics) {
  __sync_fetch_and_add(&all[in[0] & 7], in[1]);
  __sync_fetch_and_or(&all[8], 1u << in[2]);
  __sync_fetch_and_max((global int *)&all[9], in[3]);
  __sync_fetch_and_sub((global ulong *)&all[10], WIDE(2));
  __atomic_fetch_add((global float *)&all[12], (float)(in[6] & 255), __ATOMIC_RELAXED);
  out[4] = in[4] & 1;
  out[0] = __sync_val_compare_and_swap(&out[4], 1, 9);
  out[1] = __sync_fetch_and_and(&out[4], 8);
}

KERNEL(lanes) {
  uint a = in[0], row = id & 16;
  PUT(from_lane(a, in[1]));
  PUT(ACROSS(__builtin_amdgcn_ds_swizzle(a, 0x1f | 5 << 10), a, id ^ 5));
  PUT(ACROSS(__builtin_amdgcn_ds_permute((id ^ 9) * 4, a), a, id ^ 9));
  PUT(in[2] + ACROSS(__builtin_amdgcn_update_dpp(0u, a, 0x1b, 15, 15, true), a, id ^ 3));
  PUT(ACROSS(__builtin_amdgcn_update_dpp(0u, a, 0x123, 15, 15, true), a, row | id - 3 & 15));
  PUT(ACROSS(__builtin_amdgcn_update_dpp(0u, a, 0x140, 15, 15, true), a, id ^ 15));
}
