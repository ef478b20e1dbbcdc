//! Harrell's concordance for right-censored times.

use super::ranking::{ascending, dense_ranks};
use super::Target;

/// Running sums over ranks, as a Fenwick tree.
struct RankSums(Vec<f64>);

impl RankSums {
    fn add(&mut self, rank: usize, weight: f64) {
        let mut at = rank;
        while at < self.0.len() {
            self.0[at] += weight;
            at |= at + 1;
        }
    }

    fn below(&self, rank: usize) -> f64 {
        let (mut end, mut sum) = (rank, 0.0);
        while end > 0 {
            sum += self.0[end - 1];
            end &= end - 1;
        }
        sum
    }
}

/// The share of comparable pairs in which the earlier event has the higher risk. Ties count half.
pub(super) fn concordance(target: &Target, risks: &[f64]) -> f64 {
    let (ranks, n_ranks) = dense_ranks(risks);
    let rank = |row: usize| ranks[row] as usize;
    let time = |row: &u32| target.y[*row as usize];
    let is_event = |row: &usize| target.events.get(*row).copied().unwrap_or(true);
    let mut survivors = RankSums(vec![0.0; n_ranks]);
    let (mut concordant, mut comparable) = (0.0, 0.0);
    for same_time in ascending(&target.y).chunk_by(|a, b| time(a) == time(b)).rev() {
        let rows = || same_time.iter().map(|&row| row as usize);
        // A row that is censored at an event's time outlived it; two events at one time do not
        // compare.
        rows()
            .filter(|row| !is_event(row))
            .for_each(|row| survivors.add(rank(row), target.weights[row]));
        for row in rows().filter(is_event) {
            concordant += target.weights[row]
                * (survivors.below(rank(row)) + survivors.below(rank(row) + 1))
                / 2.0;
            comparable += target.weights[row] * survivors.below(n_ranks);
        }
        rows().filter(is_event).for_each(|row| survivors.add(rank(row), target.weights[row]));
    }
    concordant / comparable
}
