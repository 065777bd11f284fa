//! Chooses the CPU's features at run time.
//!
//! This is written out because the crates for it take longer to build than all of this one.

#![allow(
    unsafe_code,
    reason = "otherwise a fused multiply-add is a call for each lane"
)]

use crate::meaning::{Inputs, LaneLoop, Outputs};

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn is_wide() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

/// Runs `work`, which must be inlined, compiled for AVX2 and FMA where the CPU has them.
///
/// `output` is passed on as a parameter, which tells the compiler that nothing else reaches it.
#[inline(always)]
pub fn accelerated<T: ?Sized, R>(output: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_wide() {
        #[target_feature(enable = "avx2,fma")]
        fn wide<T: ?Sized, R>(output: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
            work(output)
        }
        // SAFETY: the CPU has both features, which is all that `wide` needs.
        return unsafe { wide(output, work) };
    }
    work(output)
}

/// A row's loop over lanes, as a type, so that it can be compiled twice.
pub trait Row {
    fn all(inputs: &Inputs, outputs: &mut Outputs);
}

/// Chooses as [`accelerated`] does, but once for many calls.
#[inline(always)]
pub fn accelerated_loop<R: Row>() -> LaneLoop {
    #[cfg(target_arch = "x86_64")]
    if is_wide() {
        #[target_feature(enable = "avx2,fma")]
        fn wide<R: Row>(inputs: &Inputs, outputs: &mut Outputs) {
            R::all(inputs, outputs);
        }
        // SAFETY: the CPU has both features, which is all that `wide` needs.
        return |inputs, outputs| unsafe { wide::<R>(inputs, outputs) };
    }
    R::all
}
