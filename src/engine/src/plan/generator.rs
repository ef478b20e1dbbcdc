//! R's sampling algorithms, over any source of R's random numbers.

use rustc_hash::FxHashSet;

/// Above this population R samples by rejecting repeats, if it needs at most half.
const LARGE_POPULATION: usize = 10_000_000;

const PICKS_AT_A_TIME: usize = 1024;

/// R's random number generator, or an exact copy of it.
pub trait Generator {
    /// What `R_unif_index(n)` returns.
    fn index(&mut self, n: u32) -> u32;

    /// Consumes what `runif(1)` does.
    fn skip_uniform(&mut self);

    /// Fills `picks` with indices below `n`, `n - 1`, and so on.
    fn shrinking_indices(&mut self, n: u32, picks: &mut [u32]) {
        for (pick, remaining) in picks.iter_mut().zip((1..=n).rev()) {
            *pick = self.index(remaining);
        }
    }
}

/// What `sample.int(n, size) - 1` returns.
pub fn sample(generator: &mut dyn Generator, n: usize, size: usize) -> Vec<u32> {
    if n > LARGE_POPULATION && size <= n / 2 {
        let mut seen = FxHashSet::default();
        return std::iter::repeat_with(|| generator.index(n as u32))
            .filter(|&pick| seen.insert(pick))
            .take(size)
            .collect();
    }
    // R fills a pick's place with the last value. Swapping the two keeps the picks, last first.
    let mut urn: Vec<u32> = (0..n as u32).collect();
    let mut picks = [0; PICKS_AT_A_TIME];
    for done in (0..size).step_by(PICKS_AT_A_TIME) {
        let picks = &mut picks[..PICKS_AT_A_TIME.min(size - done)];
        generator.shrinking_indices((n - done) as u32, picks);
        for (&pick, last) in picks.iter().zip((0..n - done).rev()) {
            urn.swap(pick as usize, last);
        }
    }
    urn.drain(..n - size);
    urn.reverse();
    urn
}

/// One of the draws that a call of a model's predict function makes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PredictDraw {
    /// `runif(1)`, as in ranger.
    Uniform,
    /// `sample.int(n, 1)`, as in parsnip's call of ranger.
    Index(u32),
}

impl PredictDraw {
    pub(super) fn replay(self, generator: &mut dyn Generator) {
        match self {
            Self::Uniform => generator.skip_uniform(),
            Self::Index(n) => {
                generator.index(n);
            }
        }
    }
}
