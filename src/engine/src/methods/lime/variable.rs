//! One column's distribution, and the values that a row's neighbours take from it.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::statistics::Statistics;

use crate::data::{order_key, Column};

/// The equally likely values that a variable takes among a row's neighbours.
pub const CHOICES: usize = 128;

/// Normal scores crowd together at the ends of a column, so ranks are kept this far from 0 and 1.
const MARGIN: f64 = 0.01;

/// The values with which a contribution is measured.
const PERCENTILES: usize = 100;

/// The donors that share one value.
#[derive(Clone, Copy)]
struct Run {
    value: f64,
    row: u32,
    /// The donors in this run and in those before it.
    end: u32,
}

pub struct Variable {
    /// The finite values in ascending order, and then the others.
    runs: Vec<Run>,
    n_finite_runs: usize,
    is_categorical: bool,
    deviation: f64,
}

/// How a variable moves around one row.
pub struct Moves {
    pub column: usize,
    /// For each choice, the row that gives the value. Those of numbers ascend.
    pub sources: [u32; CHOICES],
    /// The change from the row's value, in `unit`s, or minus one for another level.
    pub changes: [f64; CHOICES],
    /// The largest change, which keeps sums of squares in range. One for levels.
    pub unit: f64,
    /// The change, in `unit`s, for which effects are stated.
    pub spread: f64,
}

fn is_same(a: f64, b: f64) -> bool {
    a == b || a.is_nan() && b.is_nan()
}

/// The middle of part `at` of `count` equal parts of the unit interval.
fn middle(at: usize, count: usize) -> f64 {
    (at as f64 + 0.5) / count as f64
}

/// Each stored value with its row and a count of one, and a sparse column's other rows as one.
fn counted_values(column: &Column, n_donors: usize) -> Vec<(f64, u32, usize)> {
    let Column::Sparse { rows, values, absent } = *column else {
        return (0..n_donors).map(|row| (column.get(row), row as u32, 1)).collect();
    };
    let rows = &rows[..rows.partition_point(|&row| (row as usize) < n_donors)];
    let first_absent = rows.iter().zip(0..).take_while(|(&row, at)| row == *at).count();
    let others = (absent, first_absent as u32, n_donors - rows.len());
    let stored = rows.iter().zip(values).map(|(&row, &value)| (value, row as u32, 1));
    stored.chain((others.2 > 0).then_some(others)).collect()
}

impl Variable {
    /// The donors are the first `n_donors` rows of the column.
    pub fn new(column: &Column, n_donors: usize, is_categorical: bool) -> Self {
        let mut counted = counted_values(column, n_donors);
        counted
            .sort_unstable_by_key(|&(value, row, _)| (!value.is_finite(), order_key(value), row));
        let mut end = 0;
        let run = |equals: &[(f64, u32, usize)]| {
            end += equals.iter().map(|entry| entry.2 as u32).sum::<u32>();
            Run { value: equals[0].0, row: equals[0].1, end }
        };
        let mut runs: Vec<Run> = counted.chunk_by(|a, b| is_same(a.0, b.0)).map(run).collect();
        runs.shrink_to_fit();
        // Values are scaled, so that their squares neither overflow nor vanish.
        counted.retain(|entry| entry.0.is_finite());
        let size = counted.iter().map(|entry| entry.0).abs_max().max(f64::MIN_POSITIVE);
        let sum = |term: &dyn Fn(f64) -> f64| -> f64 {
            counted.iter().map(|entry| term(entry.0 / size) * entry.2 as f64).sum()
        };
        let count = sum(&|_| 1.0);
        let mean = sum(&|value| value) / count;
        let deviation = (sum(&|value| (value - mean).powi(2)) / (count - 1.0)).sqrt() * size;
        let n_finite_runs = runs.partition_point(|run| run.value.is_finite());
        Self { runs, n_finite_runs, is_categorical, deviation }
    }

    /// Whether a value has neighbours on a scale, and not just equals and others.
    fn has_slope(&self, own: f64) -> bool {
        !self.is_categorical && own.is_finite() && self.n_finite_runs > 1
    }

    /// The donors in the runs before the one at `at`.
    fn count_before(&self, at: usize) -> f64 {
        at.checked_sub(1).map_or(0.0, |last| f64::from(self.runs[last].end))
    }

    /// The index of the run that holds a rank, which counts from zero.
    fn run_at(&self, rank: f64) -> usize {
        self.runs.partition_point(|run| f64::from(run.end) <= rank).min(self.runs.len() - 1)
    }

    /// The distinct percentiles, as a row that has each and its share of them.
    pub fn percentiles(&self, own: f64) -> Vec<(u32, f64)> {
        let n_runs = if self.has_slope(own) { self.n_finite_runs } else { self.runs.len() };
        let count = self.count_before(n_runs);
        let row = |at| self.runs[self.run_at(count * middle(at, PERCENTILES))].row;
        let rows: Vec<u32> = (0..PERCENTILES).map(row).collect();
        let share = |equals: &[u32]| (equals[0], equals.len() as f64 / PERCENTILES as f64);
        rows.chunk_by(|a, b| a == b).map(share).collect()
    }

    /// `None` if hardly any neighbour would differ from the row. That keeps sparse rows sparse.
    pub fn moves(&self, column: usize, own: f64, row: u32, steps: &Steps) -> Option<Moves> {
        let mut moves = Moves {
            column,
            sources: [row; CHOICES],
            changes: [0.0; CHOICES],
            unit: 1.0,
            spread: 1.0,
        };
        if self.has_slope(own) {
            self.move_number(own, steps, &mut moves)?;
        } else {
            self.move_level(own, &mut moves)?;
        }
        Some(moves)
    }

    /// Half of the choices take a random donor's level.
    fn move_level(&self, own: f64, moves: &mut Moves) -> Option<()> {
        let at = self.runs.iter().position(|run| is_same(run.value, own));
        let (start, end) =
            at.map_or((0.0, 0.0), |at| (self.count_before(at), self.count_before(at + 1)));
        let count = self.count_before(self.runs.len());
        let others = count - (end - start);
        let n_moved = choices_for(others / count);
        for choice in 0..n_moved {
            let rank = others * middle(choice, n_moved);
            let run = self.run_at(if rank < start { rank } else { rank + end - start });
            (moves.sources[choice], moves.changes[choice]) = (self.runs[run].row, -1.0);
        }
        moves.spread = others / count;
        (n_moved > 0).then_some(())
    }

    /// Up to half of the choices step down the ranks, and up to half step up.
    fn move_number(&self, own: f64, steps: &Steps, moves: &mut Moves) -> Option<()> {
        let runs = &self.runs[..self.n_finite_runs];
        let n_lower = runs.partition_point(|run| run.value < own);
        let first_higher = runs.partition_point(|run| run.value <= own);
        let count = self.count_before(runs.len());
        let (start, end) = (self.count_before(n_lower), self.count_before(first_higher));
        let n_down = choices_for(start / end.max(1.0));
        let n_up = choices_for((count - end) / (count - start).max(1.0));
        if n_down + n_up == 0 {
            return None;
        }
        let distance = |at: usize| (runs[at].value - own).abs();
        let run_at = |rank: f64| self.run_at(rank * count).min(runs.len() - 1);
        let down = steps.ranks(start / count, -1.0, n_down).map(|at| run_at(at).min(n_lower - 1));
        let up = steps.ranks(end / count, 1.0, n_up).map(|at| run_at(at).max(first_higher));
        let mut down: Vec<f64> = down.map(distance).collect();
        let mut up: Vec<f64> = up.map(distance).collect();
        let quartile = (runs.len() - 1) / 4;
        balance(&mut down, &mut up, runs[runs.len() - 1 - quartile].value - runs[quartile].value);

        // A step ends at the farthest value that it reaches, or else at the first one.
        let lower = |reach: f64| runs[..n_lower - 1].partition_point(|run| own - run.value > reach);
        let higher = |reach: f64| {
            first_higher + runs[first_higher + 1..].partition_point(|run| run.value - own <= reach)
        };
        let down = down.iter().rev().map(|&reach| lower(reach)).zip(0..);
        let up = up.iter().map(|&reach| higher(reach)).zip(CHOICES - n_up..);
        for (at, choice) in down.chain(up) {
            (moves.sources[choice], moves.changes[choice]) = (runs[at].row, runs[at].value - own);
        }

        let unit = moves.changes.iter().abs_max();
        moves.changes.iter_mut().for_each(|change| *change /= unit);
        let local = moves.changes.iter().std_dev();
        moves.unit = unit;
        // Outliers stretch a standard deviation, and a mass of equal values shrinks it.
        moves.spread = (self.deviation / unit).min(4.0 * local / steps.bandwidth).max(local);
        (unit > 0.0 && unit.is_finite()).then_some(())
    }
}

/// Shortens the steps to one side towards those to the other, so that curvature cancels.
///
/// A step keeps half its length, or steps would vanish at the ends of a column. But one that is
/// longer than `bulk`, the width of the column's middle half, leads to an outlier, and is cut more.
fn balance(down: &mut [f64], up: &mut [f64], bulk: f64) {
    let shorten = |steps: &mut [f64], opposite: &[f64]| {
        let count = steps.len();
        for (at, step) in steps.iter_mut().enumerate() {
            let other = opposite.get((middle(at, count) * opposite.len() as f64) as usize);
            *step = match other {
                Some(&other) => step.min(other.max((*step / 2.0).min(bulk))),
                None => step.min(bulk),
            };
        }
    };
    let first_down = down.to_vec();
    shorten(down, up);
    shorten(up, &first_down);
}

/// A share of half of the choices, or none if that is too few to measure anything by.
fn choices_for(share: f64) -> usize {
    Some((share * CHOICES as f64 / 2.0).round() as usize).filter(|&count| count > 1).unwrap_or(0)
}

/// Steps on the scale of normal scores, which no skew or outlier can stretch.
pub struct Steps {
    bandwidth: f64,
    /// Evenly spread quantiles of the half-normal distribution.
    sizes: [f64; CHOICES / 2],
}

impl Steps {
    pub fn new(bandwidth: f64) -> Self {
        let size = |at| Normal::standard().inverse_cdf(0.5 + middle(at, CHOICES / 2) / 2.0);
        Self { bandwidth, sizes: std::array::from_fn(size) }
    }

    /// Where `count` steps of growing size lead from a relative rank.
    fn ranks(&self, from: f64, sign: f64, count: usize) -> impl Iterator<Item = f64> + '_ {
        let (normal, width) = (Normal::standard(), 1.0 - 2.0 * MARGIN);
        let score = normal.inverse_cdf(MARGIN + width * from);
        (0..count).map(move |at| {
            let size = self.sizes[(middle(at, count) * self.sizes.len() as f64) as usize];
            (normal.cdf(score + sign * self.bandwidth * size) - MARGIN) / width
        })
    }
}
