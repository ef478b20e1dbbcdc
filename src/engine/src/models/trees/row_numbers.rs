//! A number for each row of a block, such as its leaf: from sets of rows to lists.

use super::flat::MAX_PLANES;
use super::row_set::{mark, spread, RowBytes, RowList, RowSet, ROWS, WORDS};
use super::sums::Column;

pub(super) struct RowNumbers {
    /// The low and the high byte of each row's number. The high one counts only if `is_wide`.
    bytes: [RowBytes; 2],
    is_wide: bool,
    rows: RowList,
    numbers: RowList,
}

impl Default for RowNumbers {
    fn default() -> Self {
        let (bytes, list) = ([RowBytes([0; ROWS]); 2], [0; ROWS + 64]);
        Self { bytes, is_wide: false, rows: list, numbers: list }
    }
}

crate::vectorised! {
    #[inline(never)]
    fn decode<const PLANES: usize>(
        own: &[RowSet; MAX_PLANES],
        flips: &mut [RowSet; PLANES],
        [low, high]: &mut [RowBytes; 2],
        changed: &mut RowSet,
    ) {
        for word in 0..WORDS {
            let (mut bits, mut above, mut any) = ([0; 16], 0, 0);
            for plane in (0..PLANES).rev() {
                let flipped = std::mem::take(&mut flips[plane].0[word]);
                any |= flipped;
                // Out of the Gray code.
                above ^= own[plane].0[word] ^ flipped;
                bits[plane] = above;
            }
            changed.0[word] = any;
            spread(crate::array_of(|plane| bits[plane]), word, low);
            if PLANES > 8 {
                spread(crate::array_of(|plane| bits[8 + plane]), word, high);
            }
        }
    }
}

impl RowNumbers {
    /// Takes the numbers whose Gray codes differ from the `own` in the `flips`, and clears those.
    /// `changed` becomes the rows that have any.
    #[inline(always)]
    pub fn load(&mut self, own: &[RowSet; MAX_PLANES], flips: &mut [RowSet], changed: &mut RowSet) {
        self.is_wide = flips.len() > 8;
        macro_rules! decode_one_of {
            ($($planes:literal)*) => {
                $(if let Ok(flips) = flips.try_into() {
                    return decode::<$planes>(own, flips, &mut self.bytes, changed);
                })*
            };
        }
        decode_one_of!(1 2 3 4 5 6 7 8 9 10 11 12 13);
        unreachable!("a leaf's number has from 1 to {MAX_PLANES} bits");
    }

    /// Gives some rows a number. The others' must fit in a byte too.
    #[inline(always)]
    pub fn set(&mut self, rows: &RowSet, number: u8) {
        debug_assert!(!self.is_wide);
        mark(rows, number, &mut self.bytes[0]);
    }

    #[inline(always)]
    pub fn all(&mut self) -> &Column<u16> {
        let [low, high] = &self.bytes;
        let high_bits = if self.is_wide { u16::MAX } else { 0 };
        for ((number, &low), &high) in self.numbers.iter_mut().zip(&low.0).zip(&high.0) {
            *number = u16::from(low) | u16::from(high) << 8 & high_bits;
        }
        self.numbers.first_chunk().expect("a list has room for every row")
    }

    /// Some rows, in no order, and their numbers.
    #[inline(always)]
    pub fn list(&mut self, rows: &RowSet) -> (&[u16], &[u16]) {
        let len = compress::list(self, rows).unwrap_or_else(|| self.list_plainly(rows));
        (&self.rows[..len], &self.numbers[..len])
    }

    #[inline(always)]
    fn list_plainly(&mut self, rows: &RowSet) -> usize {
        let (rows, [low, high]) = (rows.list(&mut self.rows), &self.bytes);
        for (number, &row) in self.numbers.iter_mut().zip(rows) {
            let row = usize::from(row) % ROWS;
            *number = u16::from_le_bytes([low.0[row], if self.is_wide { high.0[row] } else { 0 }]);
        }
        rows.len()
    }
}

/// Whether the processor makes [`RowNumbers::list`] cheap.
pub(super) fn lists_quickly() -> bool {
    compress::is_supported()
}

// Rust has AVX-512's intrinsics from 1.89 on.
#[rustversion::attr(before(1.89), cfg(any()))]
#[cfg(target_arch = "x86_64")]
#[clippy::msrv = "1.89"]
mod compress {
    use std::arch::x86_64::*;

    use super::{RowNumbers, RowSet, ROWS};

    #[inline(always)]
    pub fn is_supported() -> bool {
        is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("popcnt")
    }

    /// Does what [`RowNumbers::list_plainly`] does, if the processor has the instructions.
    #[inline(always)]
    pub fn list(numbers: &mut RowNumbers, rows: &RowSet) -> Option<usize> {
        // SAFETY: the processor has the features.
        is_supported().then(|| unsafe {
            match numbers.is_wide {
                true => compress::<true>(numbers, rows),
                false => compress::<false>(numbers, rows),
            }
        })
    }

    #[target_feature(enable = "avx512vbmi2,avx512bw,popcnt")]
    fn compress<const IS_WIDE: bool>(numbers: &mut RowNumbers, set: &RowSet) -> usize {
        let RowNumbers { bytes, rows, numbers, .. } = numbers;
        // SAFETY: the slice has the 64 bytes that are read.
        let load = |bytes: &[u8]| unsafe { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) };
        // SAFETY: the slice has the 64 bytes that are written.
        let store = |list: &mut [u16], values| unsafe {
            _mm512_storeu_si512(list[..32].as_mut_ptr().cast(), values)
        };
        // SAFETY: both types are 128 bytes, and any bits are valid in either.
        let set: [__m512i; 2] = unsafe { std::mem::transmute(set.0) };
        let (offsets, mut len) = (load(&crate::array_of::<u8, 64>(|at| at as u8)), 0);
        for first in (0..ROWS).step_by(64) {
            let bit = _mm512_set1_epi8(1 << (first / 128));
            let mask = _mm512_test_epi8_mask(set[first / 64 % 2], bit);
            let keep = |bytes| _mm512_mask_compress_epi8(bytes, mask, bytes);
            let (offsets, low) = (keep(offsets), keep(load(&bytes[0].0[first..])));
            let high =
                if IS_WIDE { keep(load(&bytes[1].0[first..])) } else { _mm512_setzero_si512() };
            let mut write = |at: usize, [offsets, low, high]: [__m256i; 3]| {
                let widen = |bytes| _mm512_cvtepu8_epi16(bytes);
                store(
                    &mut rows[at..],
                    _mm512_or_si512(widen(offsets), _mm512_set1_epi16(first as i16)),
                );
                store(
                    &mut numbers[at..],
                    _mm512_or_si512(widen(low), _mm512_slli_epi16::<8>(widen(high))),
                );
            };
            let half = |bytes| _mm512_castsi512_si256(bytes);
            write(len, [half(offsets), half(low), half(high)]);
            if mask.count_ones() > 32 {
                let half = |bytes| _mm512_extracti64x4_epi64::<1>(bytes);
                write(len + 32, [half(offsets), half(low), half(high)]);
            }
            len += mask.count_ones() as usize;
        }
        len
    }
}

#[rustversion::attr(since(1.89), cfg(not(target_arch = "x86_64")))]
mod compress {
    pub fn is_supported() -> bool {
        false
    }

    pub fn list(_: &mut super::RowNumbers, _: &super::RowSet) -> Option<usize> {
        None
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn both_ways_of_listing_give_the_changed_rows_and_their_leaves() {
        let (stream, mut leaves) =
            (&mut crate::plan::keyed::stream(1, 0, "leaves"), RowNumbers::default());
        for case in 0..200 {
            let (n_planes, share) =
                (1 + case % MAX_PLANES, f64::from(stream.random_range(0..=8)) / 8.0);
            let (mut own, mut flips) = ([RowSet::EMPTY; MAX_PLANES], vec![RowSet::EMPTY; n_planes]);
            let (mut all, mut expected) = (vec![], vec![]);
            for row in 0..ROWS {
                let [first, other] = [(); 2].map(|()| stream.random_range(0..1u16 << n_planes));
                let leaf = if stream.random_bool(share) { other } else { first };
                for (planes, number) in [(&mut own[..], first), (&mut flips[..], first ^ leaf)] {
                    let bits = (0..n_planes).filter(|bit| (number ^ number >> 1) >> bit & 1 == 1);
                    bits.for_each(|bit| planes[bit].insert(row));
                }
                all.push(leaf);
                expected.extend((leaf != first).then_some((row as u16, leaf)));
            }
            let mut changed = RowSet::FULL;
            leaves.load(&own, &mut flips, &mut changed);
            assert!(flips.iter().all(|&flips| flips == RowSet::EMPTY));
            assert_eq!(leaves.all()[..], all);
            let sorted = |(rows, numbers): (&[u16], &[u16])| {
                let mut pairs: Vec<_> = rows.iter().copied().zip(numbers.iter().copied()).collect();
                pairs.sort_unstable();
                pairs
            };
            assert_eq!(sorted(leaves.list(&changed)), expected);
            let len = leaves.list_plainly(&changed);
            assert_eq!(sorted((&leaves.rows[..len], &leaves.numbers[..len])), expected);
        }
    }
}
