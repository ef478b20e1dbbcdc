//! The marginal Shapley values of one path through a tree, for all rows against all the background.
//!
//! A row's *pattern* has a bit for each player on the path whose conditions it fails. A mix of an
//! explained and a background row reaches the path's end only if their patterns share no bit. If
//! the background row fails `a` players and the explained row `b`, each of the `a` then gains
//! `(a - 1)! b! / (a + b)!`, and each of the `b` loses `a! (b - 1)! / (a + b)!`. Rows with one
//! pattern count together, so the cost grows with the sum of the two counts, and not their product.

use std::sync::LazyLock;

use statrs::function::factorial::binomial;

use crate::kernel::{array_of, bits_of, grow, keep_outer_loop, BYTE_BITS};

pub(super) type Pattern = u64;
pub(super) const MAX_PLAYERS: usize = Pattern::BITS as usize;

/// The players whose credits fill one vector.
pub(super) const OCTET: usize = 8;
pub(super) type Credits = [f64; OCTET];

/// Patterns of up to this many players have a bucket each.
const BUCKET_BITS: usize = 12;

/// `(a - 1)! b! / (a + b)!`, or 0 if there is no player to gain it.
pub(super) fn gain(a: usize, b: usize) -> f64 {
    match a {
        0 => 0.0,
        _ => (a as f64 * binomial((a + b) as u64, b as u64)).recip(),
    }
}

/// By `b` and `a`: the gain.
static GAINS: LazyLock<[[f64; MAX_PLAYERS + 1]; MAX_PLAYERS + 1]> =
    LazyLock::new(|| std::array::from_fn(|b| std::array::from_fn(|a| gain(a, b))));

/// Rows sorted by their patterns. Long patterns can collide, and are then listed more than once.
#[derive(Default)]
struct Kinds {
    /// For each bucket, some row in it.
    owners: Vec<u32>,
    /// For each row, the row that stands for it.
    example_of_row: Vec<u32>,
    examples: Vec<u32>,
}

impl Kinds {
    #[inline(always)]
    fn sort(&mut self, patterns: &[Pattern]) {
        let bucket = |pattern: Pattern| {
            let folded = pattern ^ pattern >> (2 * BUCKET_BITS);
            (folded ^ folded >> BUCKET_BITS) as usize % (1 << BUCKET_BITS)
        };
        self.owners.resize(1 << BUCKET_BITS, 0);
        self.example_of_row.resize(patterns.len(), 0);
        self.examples.resize(patterns.len(), 0);
        let owners = &mut self.owners[..1 << BUCKET_BITS];
        (0..).zip(patterns).for_each(|(row, &pattern)| owners[bucket(pattern)] = row);
        let mut count = 0;
        for ((row, &pattern), example) in (0..).zip(patterns).zip(&mut self.example_of_row) {
            let owner = owners[bucket(pattern)];
            *example = if patterns[owner as usize] == pattern { owner } else { row };
            // Always writing spares a branch that cannot be predicted.
            self.examples[count] = row;
            count += usize::from(*example == row);
        }
        self.examples.truncate(count);
    }
}

/// The background's distinct patterns.
#[derive(Default)]
struct Census {
    kinds: Kinds,
    /// All zero between calls.
    totals: Vec<f64>,
    patterns: Vec<(Pattern, f64)>,
    /// By word and player: a bit for each of the patterns in which the player fails.
    failing: Vec<u64>,
    /// The share of the background that fails no player.
    reaching: f64,
}

impl Census {
    #[inline(always)]
    fn take(&mut self, patterns: &[Pattern], shares: &[f64], n_players: usize) {
        self.patterns.clear();
        if n_players <= BUCKET_BITS && 1 << n_players <= patterns.len() {
            self.count_short(patterns, shares, 1 << n_players);
        } else {
            self.kinds.sort(patterns);
            grow(&mut self.totals, patterns.len());
            for (&example, share) in self.kinds.example_of_row.iter().zip(shares) {
                self.totals[example as usize] += share;
            }
            let found = self.kinds.examples.iter().map(|&row| row as usize);
            self.patterns
                .extend(found.map(|row| (patterns[row], std::mem::take(&mut self.totals[row]))));
        }
        self.failing.clear();
        self.failing.resize(self.patterns.len().div_ceil(64) * n_players, 0);
        self.reaching = 0.0;
        for (patterns, words) in self.patterns.chunks(64).zip(self.failing.chunks_mut(n_players)) {
            for (player, word) in words.iter_mut().enumerate() {
                let fails = |(at, entry): (usize, &(Pattern, f64))| (entry.0 >> player & 1) << at;
                *word = patterns.iter().enumerate().map(fails).sum();
            }
            self.reaching += patterns.iter().map(|x| if x.0 == 0 { x.1 } else { 0.0 }).sum::<f64>();
        }
    }

    #[inline(always)]
    fn count_short(&mut self, patterns: &[Pattern], shares: &[f64], n_patterns: usize) {
        // Neighbours add to different copies, so that none waits for the one before.
        const COPIES: usize = 4;
        grow(&mut self.totals, COPIES * n_patterns);
        let totals = &mut self.totals[..COPIES * n_patterns];
        for (row, (&pattern, share)) in patterns.iter().zip(shares).enumerate() {
            totals[pattern as usize * COPIES + row % COPIES] += share;
        }
        self.patterns.resize(n_patterns, (0, 0.0));
        let mut count = 0;
        for (pattern, copies) in (0..).zip(totals.chunks_exact_mut(COPIES)) {
            self.patterns[count] = (pattern, copies.iter_mut().map(std::mem::take).sum());
            count += usize::from(self.patterns[count].1 != 0.0);
        }
        self.patterns.truncate(count);
    }

    /// What each player gets in an explained row with this pattern.
    #[inline(always)]
    fn credits<const N: usize>(&self, own: Pattern, n_players: usize) -> [Credits; N] {
        let (bits, n_failed) = (&*BYTE_BITS, own.count_ones() as usize);
        let octet = |pattern: Pattern, at: usize| &bits[(pattern >> (OCTET * at)) as u8 as usize];
        let (gains, mut sums) = (&GAINS[n_failed], [[0.0; OCTET]; N]);
        for (patterns, words) in self.patterns.chunks(64).zip(self.failing.chunks(n_players)) {
            let clashing = bits_of(own).fold(0, |any, player| any | words[player]);
            for at in bits_of(!clashing & u64::MAX >> (64 - patterns.len())) {
                let (pattern, share) = patterns[at];
                let gain = share * gains[pattern.count_ones() as usize];
                for (at, sums) in sums.iter_mut().enumerate() {
                    *sums = array_of(|player| sums[player] + gain * octet(pattern, at)[player]);
                }
            }
        }
        // The values sum to the row's own indicator, here 0, less the background's mean one.
        let total = sums.as_flattened().iter().sum::<f64>() + self.reaching;
        let loss = total / n_failed.max(1) as f64;
        for (at, sums) in sums.iter_mut().enumerate() {
            *sums = array_of(|player| sums[player] - loss * octet(own, at)[player]);
        }
        sums
    }
}

/// The credits of the players on the current path, by their place on it.
#[derive(Default)]
pub(super) struct Ledger {
    census: Census,
    kinds: Kinds,
    /// By example and octet.
    of_example: Vec<Credits>,
    /// By octet, output and explained row.
    credits: Vec<Credits>,
}

/// A path, and what the rows that reach its end add to each output.
pub(super) struct Path<'a> {
    pub background: &'a [Pattern],
    pub shares: &'a [f64],
    pub explained: &'a [Pattern],
    pub n_players: usize,
    pub values: &'a [f64],
}

impl Ledger {
    #[inline(always)]
    fn credit<const N: usize>(&mut self, path: &Path) {
        let n_rows = path.explained.len();
        grow(&mut self.of_example, N * n_rows);
        grow(&mut self.credits, N * path.values.len() * n_rows);
        for row in self.kinds.examples.iter().map(|&row| row as usize) {
            let credits = self.census.credits::<N>(path.explained[row], path.n_players);
            self.of_example[N * row..][..N].copy_from_slice(&credits);
        }
        let mut planes = self.credits.chunks_exact_mut(n_rows);
        for octet in 0..path.n_players.div_ceil(OCTET) {
            for (&value, sums) in path.values.iter().zip(&mut planes).filter(|x| *x.0 != 0.0) {
                for (sums, &example) in sums.iter_mut().zip(&self.kinds.example_of_row) {
                    let credits = &self.of_example[N * example as usize + octet];
                    *sums = array_of(|player| sums[player] + value * credits[player]);
                    keep_outer_loop();
                }
            }
        }
    }

    /// Moves what the player in `place` has got for one of `width` outputs into `values`.
    pub fn pay(&mut self, place: usize, output: usize, width: usize, values: &mut [f64]) {
        let first = (place / OCTET * width + output) * values.len();
        for (value, credits) in values.iter_mut().zip(self.credits.iter_mut().skip(first)) {
            *value += std::mem::take(&mut credits[place % OCTET]);
        }
    }
}

crate::vectorised! {
    /// Adds a path's credits, and returns the share of the background that reaches its end.
    pub(super) fn add_path(ledger: &mut Ledger, path: &Path) -> f64 {
        ledger.census.take(path.background, path.shares, path.n_players);
        ledger.kinds.sort(path.explained);
        match path.n_players.div_ceil(OCTET) {
            1 => ledger.credit::<1>(path),
            2 => ledger.credit::<2>(path),
            3 | 4 => ledger.credit::<4>(path),
            _ => ledger.credit::<{ MAX_PLAYERS / OCTET }>(path),
        }
        ledger.census.reaching
    }
}
