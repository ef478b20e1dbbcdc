//! Sets of up to 1,024 rows, with a bit for each.

pub(super) const WORDS: usize = 16;
const BYTES: usize = 8 * WORDS;
pub(super) const ROWS: usize = 64 * WORDS;

/// Row `r` is bit `r / BYTES` of byte `r % BYTES`, so that [`spread`] gives the rows in order.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C, align(64))]
pub(super) struct RowSet(pub [u64; WORDS]);

impl RowSet {
    pub const EMPTY: Self = Self([0; WORDS]);
    pub const FULL: Self = Self([u64::MAX; WORDS]);

    #[inline(always)]
    pub fn insert(&mut self, row: usize) {
        self.0[row / 8 % WORDS] |= 1 << (row % 8 * 8 + row / BYTES % 8);
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Lists the rows, in no order. `rows` is scratch space.
    #[inline(always)]
    pub fn list<'a>(
        &self,
        rows: &'a mut [u16; ROWS + 8],
    ) -> impl Iterator<Item = usize> + Clone + 'a {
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
        rows[..len].iter().map(|&bit| (usize::from(bit) % 8 * BYTES + usize::from(bit) / 8) % ROWS)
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

crate::vectorised! {
    /// Gives each row the byte whose bit `j` says whether it is in `planes[j]`.
    #[inline(never)]
    pub(super) fn spread(planes: &[RowSet; 8], bytes: &mut [u8; ROWS]) {
        // An 8 by 8 transposition of bits, for all bytes at once. The compiler turns the loop over
        // words into vector instructions.
        for word in 0..WORDS {
            let mut bits: [u64; 8] = crate::array_of(|plane| planes[plane].0[word]);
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
                bytes[plane * BYTES + 8 * word..][..8].copy_from_slice(&bits.to_le_bytes());
            }
        }
    }
}
