//! Small loops that the compiler turns into vector instructions.
//!
//! Nothing here reorders or fuses floating-point operations, so every instruction set gives the
//! same bits.

use std::ops::AddAssign;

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

/// Adds `values` to the first of `sums`.
#[inline(always)]
pub(crate) fn add_to<T: Copy + AddAssign>(sums: &mut [T], values: &[T]) {
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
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
