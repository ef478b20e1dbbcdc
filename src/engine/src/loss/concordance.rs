//! Harrell's concordance for right-censored times, with late entry and strata.

use super::ranking::{ascending, dense_ranks};
use super::Target;
use crate::data::order_key;

/// Weights by rank, with their running sums as a Fenwick tree.
#[derive(Clone)]
struct RankSums {
    tree: Vec<f64>,
    at_rank: Vec<f64>,
    total: f64,
}

impl RankSums {
    fn add(&mut self, rank: usize, weight: f64) {
        self.at_rank[rank] += weight;
        self.total += weight;
        let mut at = rank;
        while at < self.tree.len() {
            self.tree[at] += weight;
            at |= at + 1;
        }
    }

    /// Zeroes every sum that includes `rank`.
    fn clear(&mut self, rank: usize) {
        (self.at_rank[rank], self.total) = (0.0, 0.0);
        let mut at = rank;
        while at < self.tree.len() {
            self.tree[at] = 0.0;
            at |= at + 1;
        }
    }

    /// The weight below a rank, with half of that at it.
    fn below(&self, rank: usize) -> f64 {
        let (mut end, mut sum) = (rank, self.at_rank[rank] / 2.0);
        while end > 0 {
            sum += self.tree[end - 1];
            end &= end - 1;
        }
        sum
    }
}

/// The rows that an event is compared with.
struct RiskSet<'a> {
    ranks: &'a [u32],
    weights: &'a [f64],
    sums: RankSums,
    /// Rows that leave can leave rounding noise in the sums, which must not pass for a pair.
    n_weighted: usize,
    /// All events so far. A row is compared with those that come while it is in the set.
    events: RankSums,
    /// For each row, the weight of the rows that it is concordant with, and compared with.
    partners: Vec<[f64; 2]>,
}

impl RiskSet<'_> {
    fn add(&mut self, row: usize) {
        self.sums.add(self.ranks[row] as usize, self.weights[row]);
        self.n_weighted += usize::from(self.weights[row] != 0.0);
        self.count_events(row, -1.0);
    }

    fn remove(&mut self, row: usize) {
        self.sums.add(self.ranks[row] as usize, -self.weights[row]);
        self.n_weighted -= usize::from(self.weights[row] != 0.0);
        self.count_events(row, 1.0);
    }

    fn count_events(&mut self, row: usize, sign: f64) {
        let (below, all) = (self.events.below(self.ranks[row] as usize), self.events.total);
        crate::add_to(&mut self.partners[row], &[sign * (all - below), sign * all]);
    }

    /// Takes every row that was added, so that a small stratum costs little.
    fn clear(&mut self, rows: &[u32]) {
        rows.iter().for_each(|&row| self.sums.clear(self.ranks[row as usize] as usize));
        self.n_weighted = 0;
    }

    /// Compares the event in `row`, and returns the weight of its concordant pairs, and of all.
    fn compare(&mut self, row: usize) -> [f64; 2] {
        if self.n_weighted == 0 {
            return [0.0; 2];
        }
        let rank = self.ranks[row] as usize;
        let partners = [self.sums.below(rank), self.sums.total];
        self.events.add(rank, self.weights[row]);
        crate::add_to(&mut self.partners[row], &partners);
        partners.map(|sum| self.weights[row] * sum)
    }
}

/// Rows by stratum, and then by time.
fn ordered(times: &[f64], strata: &[f64]) -> Vec<u32> {
    let mut rows = ascending(times);
    if !strata.is_empty() {
        rows.sort_by_key(|&row| order_key(strata[row as usize]));
    }
    rows
}

/// Concordance is the share of comparable pairs in which the earlier event has the higher risk.
/// Ties count half.
pub(super) fn one_minus_concordance(target: &Target, risks: &[f64], influence: &mut [f64]) -> f64 {
    let (ranks, n_ranks) = dense_ranks(risks);
    let sums = RankSums { tree: vec![0.0; n_ranks], at_rank: vec![0.0; n_ranks], total: 0.0 };
    let mut at_risk = RiskSet {
        ranks: &ranks,
        weights: &target.weights,
        events: sums.clone(),
        sums,
        n_weighted: 0,
        partners: vec![[0.0; 2]; ranks.len()],
    };
    let by_stop = ordered(&target.y, &target.strata);
    let by_start = ordered(&target.starts, &target.strata);
    let stratum = |row: &u32| target.strata.get(*row as usize);
    let time = |row: &u32| target.y[*row as usize];
    let (mut pairs, mut end) = ([0.0; 2], 0);
    for members in by_stop.chunk_by(|a, b| stratum(a) == stratum(b)) {
        end += members.len();
        let entries = by_start.get(end - members.len()..end).unwrap_or_default();
        let mut entries = entries.iter().rev().map(|&row| row as usize).peekable();
        for same_time in members.chunk_by(|a, b| time(a) == time(b)).rev() {
            // Time runs backwards, so a row leaves at its start.
            let now = time(&same_time[0]);
            while let Some(row) = entries.next_if(|&row| target.starts[row] >= now) {
                at_risk.remove(row);
            }
            let rows = || same_time.iter().map(|&row| row as usize);
            let events = || rows().filter(|&row| target.is_event(row));
            // A row that is censored at an event's time outlived it; two events at one time do not
            // compare.
            rows().filter(|&row| !target.is_event(row)).for_each(|row| at_risk.add(row));
            events().for_each(|row| crate::add_to(&mut pairs, &at_risk.compare(row)));
            events().for_each(|row| at_risk.add(row));
        }
        let stayers = if by_start.is_empty() { members } else { &[] };
        for row in entries.chain(stayers.iter().map(|&row| row as usize)) {
            at_risk.count_events(row, 1.0);
        }
        if end < by_stop.len() {
            at_risk.clear(members);
        }
    }
    let concordance = pairs[0] / pairs[1];
    for ((influence, [concordant, all]), weight) in
        influence.iter_mut().zip(at_risk.partners).zip(&target.weights)
    {
        *influence = weight * (concordance * all - concordant) / pairs[1];
    }
    1.0 - concordance
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::testing::{assert_close, for_cases};

    #[test]
    fn any_rows_score_as_a_loop_over_their_pairs_does() {
        for_cases(400, |case, stream| {
            let n = case.n_rows;
            let mut draw = |end: u32| -> Vec<f64> {
                (0..n).map(|_| stream.random_range(0..end).into()).collect()
            };
            let (y, risks, spans) = (draw(12), draw(9), draw(6));
            let strata = draw([1, 3, 30][n % 3]);
            let weights: Vec<f64> = draw(5).iter().map(|weight| weight / 7.0).collect();
            let events: Vec<bool> = draw(3).iter().map(|&kind| kind > 0.0).collect();
            let starts: Vec<f64> = y.iter().zip(spans).map(|(y, span)| y - span - 1.0).collect();
            let (has_starts, has_strata): (bool, bool) = stream.random();
            let mut target = Target::new(y.clone(), Some(weights.clone()), events.clone()).unwrap();
            if has_starts {
                target = target.with_starts(starts.clone()).unwrap();
            }
            if has_strata {
                target = target.with_strata(strata.clone()).unwrap();
            }
            let rows: Vec<u32> =
                (0..n.min(200)).map(|_| stream.random_range(0..n as u32)).collect();
            let each = || rows.iter().map(|&row| row as usize);

            let (mut concordant, mut comparable) = (0.0, 0.0);
            for (i, k) in each().flat_map(|i| each().map(move |k| (i, k))) {
                let outlives = y[k] > y[i] || y[k] == y[i] && !events[k];
                let is_present =
                    (!has_starts || starts[k] < y[i]) && (!has_strata || strata[k] == strata[i]);
                if events[i] && outlives && is_present {
                    let credit =
                        (f64::from(risks[i] > risks[k]) + f64::from(risks[i] >= risks[k])) / 2.0;
                    concordant += weights[i] * weights[k] * credit;
                    comparable += weights[i] * weights[k];
                }
            }
            let risks: Vec<f64> = each().map(|row| risks[row]).collect();
            assert_close(
                &[1.0 - one_minus_concordance(&target.subset(&rows), &risks, &mut [])],
                &[concordant / comparable],
            );
        });
    }

    #[test]
    fn rows_that_have_left_make_no_pair() {
        let target =
            Target::new(vec![1.0, 5.0, 6.0], Some(vec![1.0, 0.1, 0.2]), vec![true, false, false]);
        let target = target.unwrap().with_starts(vec![0.0, 2.0, 3.0]).unwrap();
        assert!(one_minus_concordance(&target, &[2.0, 1.0, 1.0], &mut []).is_nan());
    }
}
