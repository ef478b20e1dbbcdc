//! Independent random streams, named by what they are for.

use rand::seq::SliceRandom;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub type Stream = Xoshiro256PlusPlus;

/// The stream for `name` in one round. It depends on nothing that was drawn before.
pub fn stream(seed: u64, round: usize, name: &str) -> Stream {
    let round_key = xxh3_64_with_seed(&(round as u64).to_le_bytes(), seed);
    Stream::seed_from_u64(xxh3_64_with_seed(name.as_bytes(), round_key))
}

/// `size` of the indices below `n`, in random order.
pub fn sample(stream: &mut Stream, n: usize, size: usize) -> Vec<u32> {
    if size < n {
        let picks = rand::seq::index::sample(stream, n, size);
        return picks.into_iter().map(|pick| pick as u32).collect();
    }
    let mut order: Vec<u32> = (0..n as u32).collect();
    order.shuffle(stream);
    order
}
