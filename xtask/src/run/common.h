// What lets one OpenCL source run on a GPU and on the host. main.c has the host's side.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define VECTORS(T) \
  typedef T T##2 __attribute__((ext_vector_type(2))); \
  typedef T T##4 __attribute__((ext_vector_type(4)));
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint)
VECTORS(half) VECTORS(float)
#define AS(T, value) __builtin_astype(value, T)
#define INLINE static inline __attribute__((always_inline))
#define CALLED static __attribute__((noinline))

#ifdef __AMDGCN__
INLINE uint item(void) {
  return __builtin_amdgcn_workitem_id_x() + __builtin_amdgcn_workgroup_size_x() * __builtin_amdgcn_workitem_id_y();
}
INLINE uint group(void) { return __builtin_amdgcn_workgroup_id_y(); }
INLINE void sync(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
// The value of another work-item among the same 32.
INLINE uint from_lane(uint value, uint lane) { return __builtin_amdgcn_ds_bpermute((item() & 32 | lane & 31) * 4, value); }
// The host works out which work-item an instruction must read.
#define ACROSS(builtin, value, lane) builtin
#else
uint item(void), group(void), from_lane(uint value, uint lane);
void sync(void);
#define ACROSS(builtin, value, lane) from_lane(value, lane)
#endif

// Each work-item gets eight words, and has room for RESULTS.
#define KERNEL(name) \
  INLINE void body_##name(global const uint *in, global uint *out, global uint *all, uint id, local uint *lds); \
  kernel void name(global const uint *in, global uint *out) { \
    local uint lds[4 * ITEMS] __attribute__((aligned(16))); \
    uint id = item(), at = group() * ITEMS + id; \
    body_##name(in + 8 * at, out + RESULTS * (at + 1), out, id, lds); \
  } \
  INLINE void body_##name(global const uint *in, global uint *out, global uint *all, uint id, local uint *lds)

#define WIDE(i) ((ulong)in[2 * (i) + 1] << 32 | in[2 * (i)])
#define F(i) AS(float, in[i])
#define D(i) AS(double, WIDE(i))
#define H(i) AS(half, (ushort)in[i])
// A float of moderate size, whose products and sums stay normal.
#define TAME(i) ((float)(int)in[i] / 16777216.0f)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// C does not say which NaN an operation gives.
#define PUT(value) (*out++ = (value))
#define PUT64(value) ({ ulong wide = (value); PUT(wide), PUT(wide >> 32); })
#define PUTF(value) ({ float real = (value); PUT(real != real ? 1 : AS(uint, real)); })
#define PUTD(value) ({ double real = (value); PUT64(real != real ? 1 : AS(ulong, real)); })
#define PUTH(value) ({ half real = (value); PUT(real != real ? 1 : AS(ushort, real)); })
