//! A quick look at all the variables of wide data, so that only a fixed number get a close one.
//!
//! Columns are prepared once for all groups, as short integers or as lists of their uncommon
//! values. A look is then one product of integers, which is the same on every machine.

use rayon::prelude::*;

use super::given::standardise;
use super::least_squares::LeastSquares;
use super::terms::Shapes;
use super::Variable;
use crate::stats::coded::Coded;
use crate::{dot, vectorised, Cancel, Result};

/// The length of a rounded vector. The product of two then fits 32 bits.
const LENGTH: f64 = 32_000.0;
/// A column is listed if fewer than one in so many of its values are uncommon.
const LISTED_SHARE: usize = 16;
/// Rounding hides how much of a line lies outside a fit, if that is less than this share.
const LEAST_REST: f64 = 1e-4;
const TRUSTED_REST: f64 = 5e-3;

/// A vector of length about 1, whose products are taken with centred vectors only.
enum Unit {
    Dense(Vec<i16>),
    /// Less the common value.
    Listed(Vec<(u32, f32)>),
}

impl Unit {
    /// `None` if the values are constant.
    fn new(values: &[f64]) -> Option<Self> {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let centred: Vec<f64> = values.iter().map(|value| value - mean).collect();
        let (length, common) = (dot(&centred, &centred).sqrt(), majority(values));
        let uncommon = || (0..).zip(values).filter(|(_, &value)| value != common);
        match uncommon().count() {
            count if count == 0 || !length.is_normal() => None,
            count if count * LISTED_SHARE < values.len() => Some(Self::Listed(
                uncommon().map(|(row, value)| (row, ((value - common) / length) as f32)).collect(),
            )),
            _ => Some(Self::Dense(rounded(&centred, length))),
        }
    }

    /// The product with a vector from [`rounded`], as if both had length 1.
    fn times(&self, other: &[i16]) -> f64 {
        match self {
            Self::Dense(values) => f64::from(integer_dot(values, other)) / (LENGTH * LENGTH),
            Self::Listed(entries) => {
                let at = |row: u32| other.get(row as usize).map_or(0.0, |&x| f32::from(x));
                f64::from(entries.iter().map(|&(row, value)| value * at(row)).sum::<f32>()) / LENGTH
            }
        }
    }

    /// The sum of squares around the mean, on the `n_known` rows whose flag is 1.
    fn squares(&self, is_known: &[i16], n_known: f64) -> f64 {
        let (sum, squares) = match self {
            Self::Dense(values) => {
                let known: Vec<i16> = values.iter().zip(is_known).map(|(x, is)| x * is).collect();
                (self.times(is_known) * LENGTH, self.times(&known))
            }
            Self::Listed(entries) => (entries.iter())
                .filter(|(row, _)| is_known.get(*row as usize) == Some(&1))
                .map(|&(_, value)| f64::from(value))
                .fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x)),
        };
        squares - sum * sum / n_known
    }
}

vectorised! {
    fn integer_dot(a: &[i16], b: &[i16]) -> i32 {
        a.iter().zip(b).fold(0, |sum, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b)))
    }
}

/// `values`, which have this `length`, scaled to [`LENGTH`].
fn rounded(values: &[f64], length: f64) -> Vec<i16> {
    let scale = LENGTH / length;
    values.iter().map(|value| (value * scale + 0.5_f64.copysign(*value)) as i16).collect()
}

/// The value that most rows hold, if there is one.
fn majority(values: &[f64]) -> f64 {
    let vote = |(leader, lead): (f64, usize), &value: &f64| match lead {
        0 => (value, 1),
        _ => (leader, if value == leader { lead + 1 } else { lead - 1 }),
    };
    values.iter().fold((0.0, 0), vote).0
}

/// Scores for the codes, along which any smooth dependence on the column shows.
fn contrasts(coded: &Coded) -> Vec<Vec<f64>> {
    let n_codes = coded.counts.len();
    let indicator = |level: usize| (0..n_codes).map(|code| f64::from(code == level)).collect();
    if !coded.is_numeric() {
        return (0..n_codes).map(indicator).collect();
    }
    let polynomials: [fn(f64) -> f64; 3] = [|x| x, |x| x * x, |x| x * (x * x - 0.6)];
    let ranks = coded.ranks();
    let of_ranks = |of: &fn(f64) -> f64| ranks.iter().map(|rank| of(2.0 * rank - 1.0)).collect();
    polynomials.iter().take(n_codes.saturating_sub(2)).map(of_ranks).chain([indicator(0)]).collect()
}

pub(super) struct Screen {
    /// For each variable, its line if it is numeric and varies, and its contrasts.
    columns: Vec<(Option<Unit>, Vec<Unit>)>,
    n_rows: usize,
    /// The contrasts are for so many of the first rows.
    n_contrasted: usize,
}

impl Screen {
    pub fn new(
        variables: &[Variable],
        rows: &[usize],
        n_contrasted: usize,
        cancel: &Cancel,
    ) -> Result<Self> {
        let prepare = |variable: &Variable| {
            cancel.check()?;
            let Shapes { codes, line, .. } = Shapes::new(variable, rows);
            let of_rows = |scores: Vec<f64>| {
                let codes = codes[..n_contrasted].iter();
                Unit::new(&codes.map(|&code| scores[usize::from(code)]).collect::<Vec<_>>())
            };
            let contrasts = contrasts(&variable.coded).into_iter().filter_map(of_rows).collect();
            Ok((Unit::new(&line), contrasts))
        };
        let columns = variables.par_iter().map(prepare).collect::<Result<_>>()?;
        Ok(Self { columns, n_rows: rows.len(), n_contrasted })
    }

    /// So many of `variables` as `count`: those that look most related to the `responses`.
    pub fn most_related(
        &self,
        variables: &[usize],
        responses: &[&[f64]],
        count: usize,
    ) -> Vec<usize> {
        let n = self.n_contrasted as f64;
        let prepare = |x: &&[f64]| rounded(&standardise(&x[..self.n_contrasted]), n.sqrt());
        let responses: Vec<Vec<i16>> = responses.iter().map(prepare).collect();
        let relation = |&at: &usize| {
            let contrasts = &self.columns[at].1;
            let excess = |unit: &Unit| -> f64 {
                responses.iter().map(|response| n * unit.times(response).powi(2) - 1.0).sum()
            };
            let excess: f64 = contrasts.iter().map(excess).sum();
            (excess / (contrasts.len().max(1) as f64).sqrt(), at)
        };
        greatest(variables.iter().map(relation).collect(), count)
    }

    /// The lines of `variables`, as candidates for `fit`.
    pub fn lines(&self, variables: &[usize], fit: &LeastSquares) -> Lines<'_> {
        let is_known: Vec<i16> = fit.is_known.iter().map(|&is| is as i16).collect();
        let line = |&variable: &usize| {
            let unit = self.columns[variable].0.as_ref()?;
            let is_whole = fit.n_known == self.n_rows as f64;
            let whole = if is_whole { 1.0 } else { unit.squares(&is_known, fit.n_known) };
            (whole > LEAST_REST).then_some(Line { variable, unit, whole, rest: whole, gain: 0.0 })
        };
        Lines { lines: variables.iter().filter_map(line).collect(), n_seen: 0 }
    }
}

/// The `count` items with the greatest scores.
fn greatest(mut scored: Vec<(f64, usize)>, count: usize) -> Vec<usize> {
    if scored.len() > count {
        scored.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        scored.truncate(count);
    }
    let mut items: Vec<usize> = scored.into_iter().map(|(_, item)| item).collect();
    items.sort_unstable();
    items
}

struct Line<'a> {
    variable: usize,
    unit: &'a Unit,
    /// Its sum of squares, and the part of that outside the fit.
    whole: f64,
    rest: f64,
    gain: f64,
}

/// Lines whose gains are known only roughly.
#[derive(Default)]
pub(super) struct Lines<'a> {
    lines: Vec<Line<'a>>,
    /// The size of the fit's basis when they were last compared with it.
    n_seen: usize,
}

impl Lines<'_> {
    pub fn variables(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.lines.iter().map(|line| line.variable)
    }

    /// The sum of the gains. One that rounding hides counts as what chance gives.
    pub fn total_gain(&self) -> f64 {
        let gain = |x: &Line| if x.rest > TRUSTED_REST * x.whole { x.gain } else { 1.0 };
        self.lines.iter().map(gain).sum()
    }

    /// Removes the variables that gain most, up to `count` that each gain more than `least`.
    pub fn take_best(&mut self, fit: &LeastSquares, least: f64, count: usize) -> Vec<usize> {
        if self.lines.is_empty() {
            return vec![];
        }
        if self.n_seen < fit.basis.len() {
            self.update_gains(fit);
        }
        let promising = self.lines.iter().filter(|line| line.gain > least);
        let best = greatest(promising.map(|line| (line.gain, line.variable)).collect(), count);
        self.lines.retain(|line| !best.contains(&line.variable));
        best
    }

    fn update_gains(&mut self, fit: &LeastSquares) {
        // The lines are centred, which is all that the first of the basis would do.
        let basis: Vec<_> =
            fit.basis[self.n_seen.max(1)..].iter().map(|x| rounded(x, 1.0)).collect();
        let squares = dot(&fit.residuals, &fit.residuals);
        let (residuals, scale) = (rounded(&fit.residuals, squares.sqrt()), squares / fit.noise());
        for Line { unit, whole, rest, gain, .. } in &mut self.lines {
            *rest -= basis.iter().map(|other| unit.times(other).powi(2)).sum::<f64>();
            *gain = scale * unit.times(&residuals).powi(2) / rest.max(LEAST_REST * *whole);
        }
        self.n_seen = fit.basis.len();
    }
}
