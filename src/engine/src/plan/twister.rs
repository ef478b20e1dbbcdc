//! R's default generator: MT19937 with rejection sampling.
//!
//! The `mt19937` crate gives one word at a time. Here whole blocks are tempered with vector
//! instructions, and indices are drawn from them without a branch.

use super::Generator;
use crate::{Error, Result};

const WORDS: usize = 624;
const SHIFT: usize = 397;

#[derive(Clone)]
pub struct Twister {
    state: [u32; WORDS],
    /// The upper half of each tempered word, which is all that sampling uses.
    chunks: [u32; WORDS],
    position: usize,
}

#[inline(always)]
fn twist(word: u32, next: u32, shifted: u32) -> u32 {
    let joined = (word & 0x8000_0000) | (next & 0x7fff_ffff);
    shifted ^ (joined >> 1) ^ ((joined & 1).wrapping_neg() & 0x9908_b0df)
}

#[inline(always)]
fn temper_all(state: &[u32; WORDS], chunks: &mut [u32; WORDS]) {
    for (chunk, &word) in chunks.iter_mut().zip(state) {
        let mut word = word ^ (word >> 11);
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        *chunk = (word ^ (word >> 18)) >> 16;
    }
}

crate::vectorised! {
    fn regenerate(state: &mut [u32; WORDS], chunks: &mut [u32; WORDS]) {
        for i in 0..WORDS - SHIFT {
            state[i] = twist(state[i], state[i + 1], state[i + SHIFT]);
        }
        for i in WORDS - SHIFT..WORDS - 1 {
            state[i] = twist(state[i], state[i + 1], state[i + SHIFT - WORDS]);
        }
        state[WORDS - 1] = twist(state[WORDS - 1], state[0], state[SHIFT - 1]);
        temper_all(state, chunks);
    }
}

/// The bits that R draws for an index below `n`.
fn bits_for(n: u32) -> u32 {
    u32::BITS - (n - 1).leading_zeros()
}

impl Twister {
    /// `saved` is `.Random.seed` without its first element.
    pub fn from_saved(saved: &[i32]) -> Result<Self> {
        let fault = || {
            Error::Invalid(
                "`.Random.seed` is not a valid state of R's random number generator".into(),
            )
        };
        let (&position, words) = saved.split_first().ok_or_else(fault)?;
        let words: [i32; WORDS] = words.try_into().map_err(|_| fault())?;
        let state = words.map(|word| word as u32);
        let mut chunks = [0; WORDS];
        temper_all(&state, &mut chunks);
        let position = (position as usize).min(WORDS);
        Ok(Self { state, chunks, position })
    }

    /// The inverse of [`Twister::from_saved`].
    pub fn saved(&self) -> Vec<i32> {
        let words = self.state.iter().map(|&word| word as i32);
        std::iter::once(self.position as i32).chain(words).collect()
    }

    fn chunk(&mut self) -> u32 {
        if self.position == WORDS {
            regenerate(&mut self.state, &mut self.chunks);
            self.position = 0;
        }
        self.position += 1;
        self.chunks[self.position - 1]
    }

    /// Makes as many attempts as are certain to need no new words and no other bit count.
    /// Returns the number accepted. Rejection is too frequent to be a branch.
    fn attempt<const CHUNKS: usize>(&mut self, n: u32, picks: &mut [u32]) -> usize {
        let mask = (1u32 << bits_for(n)) - 1;
        let same_bits = (n - mask.div_ceil(2)) as usize;
        let attempts = same_bits.min(picks.len()).min((WORDS - self.position) / CHUNKS);
        let chunks = &self.chunks[self.position..][..attempts * CHUNKS];
        let mut remaining = n;
        for parts in chunks.chunks_exact(CHUNKS) {
            let value = parts.iter().fold(0, |value, part| value << 16 | part) & mask;
            picks[(n - remaining) as usize] = value;
            remaining -= u32::from(value < remaining);
        }
        self.position += chunks.len();
        (n - remaining) as usize
    }
}

impl Generator for Twister {
    fn index(&mut self, n: u32) -> u32 {
        let bits = bits_for(n);
        loop {
            let value =
                (0..=bits / 16).fold(0u64, |value, _| value << 16 | u64::from(self.chunk()));
            let value = value & ((1 << bits) - 1);
            if value < u64::from(n) {
                return value as u32;
            }
        }
    }

    fn skip_uniform(&mut self) {
        self.chunk();
    }

    fn shrinking_indices(&mut self, n: u32, picks: &mut [u32]) {
        let mut filled = 0;
        while filled < picks.len() {
            let remaining = n - filled as u32;
            if self.position + 2 > WORDS {
                picks[filled] = self.index(remaining);
                filled += 1;
            } else if bits_for(remaining) < 16 {
                filled += self.attempt::<1>(remaining, &mut picks[filled..]);
            } else {
                filled += self.attempt::<2>(remaining, &mut picks[filled..]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The reference initialisation of MT19937.
    fn seeded(seed: u32) -> Twister {
        let mut saved = vec![WORDS as i32, seed as i32];
        for i in 1..WORDS as u32 {
            let last = saved[i as usize] as u32;
            saved.push((last ^ last >> 30).wrapping_mul(1_812_433_253).wrapping_add(i) as i32);
        }
        Twister::from_saved(&saved).unwrap()
    }

    #[test]
    fn the_ten_thousandth_word_is_the_one_in_the_cpp_standard() {
        let mut twister = seeded(5489);
        let last = (0..10_000).map(|_| twister.chunk()).last();
        assert_eq!(last, Some(4_123_659_995 >> 16));
    }

    #[test]
    fn drawing_in_bulk_equals_drawing_one_by_one() {
        for n in [1, 2, 3, 64, 65, 1000, 32_768, 32_769, 70_000] {
            let (mut bulk, mut single) = (seeded(n), seeded(n));
            let mut picks = vec![0; n as usize];
            bulk.shrinking_indices(n, &mut picks);
            let expected: Vec<u32> = (1..=n).rev().map(|below| single.index(below)).collect();
            assert_eq!(picks, expected);
            assert_eq!(bulk.saved(), single.saved());
        }
    }
}
