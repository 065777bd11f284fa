// Matrix instructions in the shapes that real kernels give them: a tiled loop through LDS, a result
// that feeds the next product, and a result that goes straight to memory.
#include "../../../kernels/common.h"

#define VECTOR(type, count) typedef type type##_##count __attribute__((ext_vector_type(count)))
VECTOR(float, 4); VECTOR(float, 8); VECTOR(float, 16); VECTOR(float, 32); VECTOR(double, 4);
VECTOR(half, 4); VECTOR(half, 8); VECTOR(half, 16); VECTOR(half, 32);
VECTOR(int, 2); VECTOR(int, 4); VECTOR(int, 8); VECTOR(int, 16);

#define KERNELS(name, In, Out, product)                                                    \
  static inline __attribute__((always_inline)) Out name(In a, In b, Out c) { return product; } \
  kernel void name##_tiled(global const In *a, global const In *b, global Out *d, int n) { \
    local In tile[GROUP];                                                                  \
    Out left = 0, right = 0;                                                               \
    for (int k = 0; k < n; k++) {                                                          \
      tile[LANE] = a[k * n + ITEM];                                                        \
      In near = b[k * n + LANE], far = b[k * n + LANE + GROUP];                            \
      BARRIER();                                                                           \
      left = name(tile[LANE ^ 1], near, left);                                             \
      right = name(tile[LANE ^ 2], far, right);                                            \
      left = name(tile[LANE ^ 4], far, left);                                              \
      BARRIER();                                                                           \
    }                                                                                      \
    d[ITEM] = left * right + d[ITEM];                                                      \
  }                                                                                        \
  kernel void name##_chained(global const In *a, global Out *d) {                          \
    union { Out out; In in; } first = {d[ITEM]};                                           \
    In x = a[ITEM];                                                                        \
    first.out = name(x, x + x, first.out);                                                 \
    d[ITEM] = name(first.in, x, name(x, x, (Out)0));                                       \
  }
#define MFMA(name, In, Out) KERNELS(name, In, Out, __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0))
#define WMMA(name, In, Out, ...) KERNELS(name, In, Out, __builtin_amdgcn_wmma_##name(__VA_ARGS__))

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
MFMA(f32_4x4x1f32, float, float_4)
MFMA(f32_16x16x4f32, float, float_4)
MFMA(f32_32x32x2f32, float, float_16)
MFMA(f32_4x4x4f16, half_4, float_4)
MFMA(f32_16x16x16f16, half_4, float_4)
MFMA(f32_32x32x8f16, half_4, float_16)
MFMA(i32_16x16x4i8, int, int_16)
#endif
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
MFMA(f64_4x4x4f64, double, double)
MFMA(f64_16x16x4f64, double, double_4)
#endif
#if defined(__gfx942__) || defined(__gfx950__)
MFMA(f32_16x16x32_fp8_fp8, long, float_4)
MFMA(i32_32x32x16_i8, long, int_16)
#endif
#if defined(__gfx950__)
MFMA(f32_16x16x32_f16, half_8, float_4)
MFMA(f32_32x32x16_f16, half_8, float_16)
#elif defined(__gfx1250__)
WMMA(f32_16x16x32_f16, half_16, float_8, 0, a, 0, b, 0, c, 0, 0)
WMMA(f32_16x16x64_fp8_fp8, int_8, float_8, a, b, 0, c, 0, 0)
#elif defined(__GFX12__) && !defined(WAVE64)
WMMA(f32_16x16x16_f16_w32_gfx12, half_8, float_8, a, b, c)
WMMA(i32_16x16x16_iu8_w32_gfx12, int_2, int_8, 1, a, 1, b, c, 0)
#elif defined(__GFX11__) && !defined(WAVE64)
WMMA(f32_16x16x16_f16_w32, half_16, float_8, a, b, c)
WMMA(i32_16x16x16_iu8_w32, int_4, int_8, 1, a, 1, b, c, 0)
#endif

// Lanes that talk to each other, and the slow arithmetic of a softmax.
kernel void softmax(global const half *in, global float_4 *out, int n) {
  float sum = 0;
  for (int k = 0; k < n; k++) sum += __builtin_amdgcn_exp2f(in[k * n + ITEM]);
  int bits = as_int(sum);
  bits += __builtin_amdgcn_update_dpp(0, bits, 0x111, 15, 15, false);
  bits += __builtin_amdgcn_update_dpp(0, bits, 0x112, 15, 15, false);
  bits += __builtin_amdgcn_ds_bpermute(LANE * 4 ^ 64, bits);
  int lane = __builtin_amdgcn_readfirstlane(bits) & 31;
  out[lane + ITEM] = out[ITEM] / as_float(__builtin_amdgcn_readlane(bits, lane));
}
