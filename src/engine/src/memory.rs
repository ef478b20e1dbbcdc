//! Allocations that may fail. Rust's own end the process, and R with it.
//!
//! One large vector comes from [`filled`] or [`collect`]. Work that makes many asks [`check_room`]
//! for their total first.

use crate::{Error, Result};

/// Left free for the small allocations that nobody counts.
const MARGIN_BYTES: usize = 32 << 20;

/// An empty vector with room for `len` values.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut values = vec![];
    let bytes = len.saturating_mul(size_of::<T>());
    values.try_reserve_exact(len).map_err(|_| Error::OutOfMemory { bytes })?;
    Ok(values)
}

/// As `vec![value; len]`.
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    collect(std::iter::repeat_n(value, len))
}

/// As [`Iterator::collect`].
pub fn collect<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut collected = with_capacity(values.len())?;
    collected.extend(values);
    Ok(collected)
}

/// Fails unless the system would grant `bytes` more now. No page is touched, so this is quick.
pub fn check_room(bytes: usize) -> Result<()> {
    // The compiler may remove an allocation that is never used, and assume that it succeeded.
    with_capacity::<u8>(bytes.saturating_add(MARGIN_BYTES)).map(std::hint::black_box).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn asking_for_too_much_is_an_error() {
        assert_eq!(filled(0.0, 1 << 57), Err(Error::OutOfMemory { bytes: 1 << 60 }));
        assert!(check_room(1 << 60).is_err() && check_room(usize::MAX).is_err());
        assert_eq!((filled(7, 2), check_room(1 << 20)), (Ok(vec![7, 7]), Ok(())));
    }
}
