//! Chooses the CPU's features at run time.
//!
//! This is written out because the crates for it take longer to build than all of this one.

/// Runs `work`, which must be inlined, compiled for AVX2 and FMA where the CPU has them.
///
/// `output` is passed on as a parameter, which tells the compiler that nothing else reaches it.
#[inline(always)]
pub fn accelerated<T: ?Sized, R>(output: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma")]
        fn wide<T: ?Sized, R>(output: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
            work(output)
        }
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: the CPU has both features, which is all that `wide` needs.
            #[allow(
                unsafe_code,
                reason = "otherwise a fused multiply-add is a call for each lane"
            )]
            return unsafe { wide(output, work) };
        }
    }
    work(output)
}
