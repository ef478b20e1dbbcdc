//! Small loops that the compiler turns into vector instructions.
//!
//! Nothing here reorders or fuses floating-point operations, so every instruction set gives the
//! same bits.

use std::f64::consts::LN_2;
use std::ops::AddAssign;
use std::sync::LazyLock;

/// Compiles a function for several instruction sets, and picks one at run time.
macro_rules! vectorised {
    ($function:item) => {
        // Rust can target AVX-512 from 1.89 on.
        #[rustversion::attr(
            since(1.89),
            multiversion::multiversion(targets(
                "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+bmi1+bmi2+popcnt",
                "x86_64+avx2+bmi1+bmi2+popcnt"
            ))
        )]
        #[rustversion::attr(
            before(1.89),
            multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))
        )]
        $function
    };
}
pub(crate) use vectorised;

/// Like `std::array::from_fn`, but always inlined, to share the instruction set around it.
#[inline(always)]
pub(crate) fn array_of<T: Copy + Default, const N: usize>(value: impl Fn(usize) -> T) -> [T; N] {
    let mut array = [T::default(); N];
    for (at, entry) in array.iter_mut().enumerate() {
        *entry = value(at);
    }
    array
}

/// Stops the compiler from vectorising across the turns of a loop, with slow gathers, when each turn
/// is already a vector operation.
#[inline(always)]
pub(crate) fn keep_outer_loop() {
    std::hint::black_box(());
}

/// Each byte's bits as numbers.
pub(crate) static BYTE_BITS: LazyLock<[[f64; 8]; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| array_of(|bit| (byte >> bit & 1) as f64)));

/// The places of the bits that are set.
#[inline(always)]
pub(crate) fn bits_of(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// Adds `values` to the first of `sums`.
#[inline(always)]
pub(crate) fn add_to<T: Copy + AddAssign>(sums: &mut [T], values: &[T]) {
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

/// Adds to each run of `width` values all the runs before it.
#[inline]
pub(crate) fn accumulate<T: Copy + AddAssign>(values: &mut [T], width: usize) {
    values.chunks_exact_mut(width).reduce(|before, run| {
        add_to(run, before);
        run
    });
}

/// For each count, the sum of those before it.
pub(crate) fn totals_before<T: Copy + Default + AddAssign>(
    counts: impl Iterator<Item = T>,
) -> Vec<T> {
    let advance = |total: &mut T, count: T| {
        let before = *total;
        *total += count;
        Some(before)
    };
    counts.scan(T::default(), advance).collect()
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    ndarray::aview1(a).dot(&ndarray::aview1(b))
}

/// Makes a scratch buffer at least `len` long.
#[inline(always)]
pub(crate) fn grow<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) {
    if buffer.len() < len {
        buffer.resize(len, T::default());
    }
}

/// `2^x` without a branch or a table, to a relative error of about `1e-15`. It levels off at
/// `2^-900` and `2^900`, so that its multiples are not subnormal, which is slow.
#[inline(always)]
pub(crate) fn exp2(x: f64) -> f64 {
    // Adding this rounds to a whole number, and leaves it in the lowest bits with its bias.
    const ROUNDER: f64 = ((3_u64 << 51) + 1023) as f64;
    const SQUARE: f64 = LN_2 * LN_2;
    let power = x.clamp(-900.0, 900.0);
    let whole = power + ROUNDER;
    let rest = power - (whole - ROUNDER);
    // The Padé approximant of degree 5 to the exponential, at `rest * LN_2`.
    let square = rest * rest;
    let even = 1008.0 / SQUARE / SQUARE + square * (112.0 / SQUARE + square);
    let odd = rest * (504.0 / SQUARE / LN_2 + square * (14.0 / LN_2 + square * (LN_2 / 30.0)));
    (even + odd) / (even - odd) * f64::from_bits(whole.to_bits() << 52)
}

#[cfg(test)]
mod tests {
    use super::exp2;

    #[test]
    fn exp2_is_accurate_and_keeps_gaps() {
        for x in (-60_000..60_000).map(|step| f64::from(step) * 0.0101) {
            assert!((exp2(x) / x.exp2() - 1.0).abs() < 2e-15, "{x}");
        }
        assert_eq!(exp2(0.0), 1.0);
        assert!(exp2(f64::NAN).is_nan() && (0.0..1e-270).contains(&exp2(f64::NEG_INFINITY)));
    }
}
