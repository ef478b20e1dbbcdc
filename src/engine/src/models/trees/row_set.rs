//! Sets of up to 1,024 rows, with a bit for each.

use crate::kernel::{array_of, bits_of, keep_outer_loop, BYTE_BITS};

pub(super) const WORDS: usize = 16;
const BYTES: usize = 8 * WORDS;
pub(super) const ROWS: usize = 64 * WORDS;

/// A number for each row, and room to write a whole vector after the last.
pub(super) type RowList = [u16; ROWS + 64];

/// Row `r` is bit `r / BYTES` of byte `r % BYTES`, so that [`spread`] gives the rows in order.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C, align(64))]
pub(super) struct RowSet(pub [u64; WORDS]);

/// The row that a set's bit stands for.
#[inline(always)]
pub(super) fn row_at(bit: usize) -> usize {
    bit % 8 * BYTES + bit / 8
}

impl RowSet {
    pub const EMPTY: Self = Self([0; WORDS]);
    pub const FULL: Self = Self([u64::MAX; WORDS]);

    #[inline(always)]
    pub fn insert(&mut self, row: usize) {
        self.0[row / 8 % WORDS] |= 1 << (row % 8 * 8 + row / BYTES % 8);
    }

    /// Inserts each row into the one of `sets` that its key names.
    #[inline(always)]
    pub fn insert_each(sets: &mut [Self], keys: &[u32], set_of: impl Fn(u32) -> usize) {
        // Neighbours share a word, so in order each could have to wait for the last.
        for (bit, keys) in keys.chunks(BYTES).enumerate() {
            if let Ok(keys) = <&[u32; BYTES]>::try_from(keys) {
                for byte in 0..8 {
                    for word in 0..WORDS {
                        sets[set_of(keys[8 * word + byte])].0[word] |= 1 << (8 * byte + bit);
                    }
                }
            } else {
                (bit * BYTES..).zip(keys).for_each(|(row, &key)| sets[set_of(key)].insert(row));
            }
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    /// The rows of `inside` that are in this set, and those of `outside` that are not.
    #[inline(always)]
    pub fn choose(self, inside: Self, outside: Self) -> Self {
        outside ^ (self & (inside ^ outside))
    }

    /// Visits the rows in no order. For a few, that is faster than listing them.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        self.for_each_bit(|bit| visit(row_at(bit)));
    }

    #[inline(always)]
    fn for_each_bit(&self, mut visit: impl FnMut(usize)) {
        let filled = self.0.iter().enumerate().map(|(at, &word)| u64::from(word != 0) << at);
        for word in bits_of(filled.sum()) {
            bits_of(self.0[word]).for_each(|bit| visit(64 * word + bit));
        }
    }

    /// Adds `value` to the `sums` of the rows, which are in the order of [`row_at`].
    #[inline(always)]
    pub fn add_to(&self, sums: &mut [f64; ROWS], value: f64) {
        let bits = &*BYTE_BITS;
        if self.len() <= 4 * WORDS {
            return self.for_each_bit(|bit| sums[bit] += value);
        }
        for (word, sums) in self.0.iter().zip(sums.chunks_exact_mut(64)).filter(|x| *x.0 != 0) {
            for (byte, sums) in word.to_le_bytes().into_iter().zip(sums.chunks_exact_mut(8)) {
                let added: [f64; 8] = array_of(|at| sums[at] + value * bits[usize::from(byte)][at]);
                sums.copy_from_slice(&added);
            }
            keep_outer_loop();
        }
    }

    /// Lists the rows at the start of `rows`, in no order.
    #[inline(always)]
    pub fn list<'a>(&self, rows: &'a mut RowList) -> &'a [u16] {
        let mut len = 0;
        for (word, &bits) in self.0.iter().enumerate() {
            let (mut bits, mut at) = (bits, len);
            len += bits.count_ones() as usize;
            // Writing eight, needed or not, is faster than a branch that cannot be predicted.
            loop {
                for bit in &mut rows[at..at + 8] {
                    *bit = (64 * word) as u16 + bits.trailing_zeros() as u16;
                    bits &= bits.wrapping_sub(1);
                }
                at += 8;
                if bits == 0 {
                    break;
                }
            }
        }
        rows[..len].iter_mut().for_each(|bit| *bit = row_at(usize::from(*bit)) as u16);
        &rows[..len]
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $op:tt) => {
        impl std::ops::$name for RowSet {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for (word, other) in self.0.iter_mut().zip(&other.0) {
                    *word $op other;
                }
                self
            }
        }
    };
}

operator!(BitAnd, bitand, &=);
operator!(BitOr, bitor, |=);
operator!(BitXor, bitxor, ^=);

impl std::ops::Not for RowSet {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::FULL
    }
}

/// A byte for each row.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct RowBytes(pub [u8; ROWS]);

/// Gives the rows of one word of eight sets the byte whose bit `j` says whether they are in set `j`.
///
/// It is an 8 by 8 transposition of bits. A loop over the words becomes vector instructions.
#[inline(always)]
pub(super) fn spread(mut bits: [u64; 8], word: usize, bytes: &mut RowBytes) {
    let mut swap = |low: usize, shift: usize, mask: u64| {
        let swapped = ((bits[low] >> shift) ^ bits[low + shift]) & mask;
        bits[low] ^= swapped << shift;
        bits[low + shift] ^= swapped;
    };
    for low in [0, 2, 4, 6] {
        swap(low, 1, 0x5555_5555_5555_5555);
    }
    for low in [0, 1, 4, 5] {
        swap(low, 2, 0x3333_3333_3333_3333);
    }
    for low in [0, 1, 2, 3] {
        swap(low, 4, 0x0f0f_0f0f_0f0f_0f0f);
    }
    for (plane, bits) in bits.iter().enumerate() {
        bytes.0[plane * BYTES + 8 * word..][..8].copy_from_slice(&bits.to_le_bytes());
    }
}

crate::vectorised! {
    /// Gives `rows` the `byte`.
    #[inline(never)]
    pub(super) fn mark(rows: &RowSet, byte: u8, bytes: &mut RowBytes) {
        const LOW_BITS: u64 = u64::MAX / 0xff;
        for word in 0..WORDS {
            for bit in 0..8 {
                let members = rows.0[word] >> bit & LOW_BITS;
                let mask = (members << 8).wrapping_sub(members);
                let eight: &mut [u8; 8] =
                    bytes.0[bit * BYTES + 8 * word..].first_chunk_mut().expect("it is in range");
                let marked = u64::from_le_bytes(*eight) & !mask | (u64::from(byte) * LOW_BITS) & mask;
                *eight = marked.to_le_bytes();
            }
        }
    }
}
