//! The instruction sets that the kernels are compiled for.

/// `fearless_simd::dispatch!` without SSE4.2, whose copy of each kernel is slow to compile and
/// hardly faster than SSE2's.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    (@with $token:expr, $simd:pat => $work:expr) => {{
        let token = $token;
        let $simd = token;
        fearless_simd::Simd::vectorize(token, #[inline(always)] || $work)
    }};
    ($level:expr, $simd:pat => $work:expr) => {{
        let level: fearless_simd::Level = $level;
        if let Some(avx512) = level.as_avx512() {
            dispatch!(@with avx512, $simd => $work)
        } else if let Some(avx2) = level.as_avx2() {
            dispatch!(@with avx2, $simd => $work)
        } else {
            dispatch!(@with level.as_sse2().expect("x86-64 has it"), $simd => $work)
        }
    }};
}

#[cfg(target_arch = "x86_64")]
pub(crate) use dispatch;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use fearless_simd::dispatch;
