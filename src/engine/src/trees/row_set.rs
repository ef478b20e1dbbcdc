//! Sets of up to 512 rows, with a bit for each, and the instructions that test them.

pub(super) const WORDS: usize = 8;
pub(super) const ROWS: usize = 64 * WORDS;

/// One cache line, and one AVX-512 register.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C, align(64))]
pub(super) struct RowSet(pub [u64; WORDS]);

impl RowSet {
    pub const EMPTY: Self = Self([0; WORDS]);

    /// The first `n` rows.
    pub fn first(n: usize) -> Self {
        Self(crate::lanes(|word| ((1u128 << n.saturating_sub(64 * word).min(64)) - 1) as u64))
    }

    #[inline(always)]
    pub fn insert(&mut self, row: usize) {
        self.0[row / 64 % WORDS] |= 1 << (row % 64);
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $op:tt) => {
        impl std::ops::$name for RowSet {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(crate::lanes(|word| self.0[word] $op other.0[word]))
            }
        }
    };
}

operator!(BitAnd, bitand, &);
operator!(BitXor, bitxor, ^);

/// A computation that is compiled once for each set of instructions.
pub(super) trait Kernel {
    /// `occupied` gives a bit for each word of a set that is not zero.
    fn run(self, occupied: impl Fn(&RowSet) -> u8);
}

/// Runs a kernel with no particular instructions.
pub(super) fn run_portable(kernel: impl Kernel) {
    kernel.run(|set| (0..WORDS).fold(0, |bits, word| bits | u8::from(set.0[word] != 0) << word));
}

/// Runs a kernel with the widest instructions that the processor has. The result is the same.
pub(super) fn run_fastest(kernel: impl Kernel) {
    #[cfg(target_arch = "x86_64")]
    let kernel = x86::run_avx512(kernel).and_then(x86::run_avx2);
    #[cfg(not(target_arch = "x86_64"))]
    let kernel = Some(kernel);
    if let Some(kernel) = kernel {
        run_portable(kernel);
    }
}

/// Each function gives the kernel back if the processor cannot run it.
#[cfg(target_arch = "x86_64")]
pub(super) mod x86 {
    use std::arch::x86_64::*;

    use super::Kernel;

    fn has_bit_instructions() -> bool {
        is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2")
    }

    pub fn run_avx2<K: Kernel>(kernel: K) -> Option<K> {
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        unsafe fn run(kernel: impl Kernel) {
            // SAFETY: the caller has checked for AVX2, and a set is two aligned vectors.
            kernel.run(|set| unsafe {
                let empty = |half: usize| {
                    let words = _mm256_load_si256(set.0.as_ptr().cast::<__m256i>().add(half));
                    _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(
                        words,
                        _mm256_setzero_si256(),
                    )))
                };
                !(empty(0) | empty(1) << 4) as u8
            });
        }
        if !(is_x86_feature_detected!("avx2") && has_bit_instructions()) {
            return Some(kernel);
        }
        // SAFETY: the processor has the instructions.
        unsafe { run(kernel) };
        None
    }

    #[rustversion::since(1.89)]
    #[clippy::msrv = "1.89"]
    pub fn run_avx512<K: Kernel>(kernel: K) -> Option<K> {
        #[target_feature(enable = "avx512f,bmi1,bmi2")]
        unsafe fn run(kernel: impl Kernel) {
            // SAFETY: the caller has checked for AVX-512, and a set is one aligned vector.
            kernel.run(|set| unsafe {
                let words = _mm512_load_si512(set.0.as_ptr().cast());
                _mm512_test_epi64_mask(words, words)
            });
        }
        if !(is_x86_feature_detected!("avx512f") && has_bit_instructions()) {
            return Some(kernel);
        }
        // SAFETY: the processor has the instructions.
        unsafe { run(kernel) };
        None
    }

    /// Older compilers cannot target AVX-512.
    #[rustversion::before(1.89)]
    pub fn run_avx512<K: Kernel>(kernel: K) -> Option<K> {
        Some(kernel)
    }
}
