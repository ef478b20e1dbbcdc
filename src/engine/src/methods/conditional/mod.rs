//! Conditional permutation: finds the [`Neighbourhoods`] within which a group's values move.
//!
//! A regression gives each column's trend in the others. A tree then gathers the rows that are
//! alike in that trend and in whatever it has missed, such as a changing spread. Last, a diagnosis
//! says how far the two fall short.

mod diagnosis;
mod given;
mod least_squares;
mod partition;
mod terms;
#[cfg(test)]
mod tests;
mod trend;

use rayon::prelude::*;

use given::Given;
pub use given::Variable;
use partition::Guide;
use trend::Trend;

use crate::plan::{keyed, Neighbourhoods, Shift};
use crate::stats::coded::Coded;
use crate::{Cancel, Result};

/// A wide group is summarised by this many trends.
const MAX_TRENDS: usize = 8;
/// A column with fewer distinct values cannot follow a small shift.
const MIN_SHIFTED_VALUES: usize = 12;
/// In more curved variables than this, no rows are close.
const MAX_CURVED: usize = 3;

/// How one group is shuffled, and how well.
pub struct Sampler {
    pub neighbourhoods: Neighbourhoods,
    /// The share of the squared change in its values that the other columns still predict.
    pub mismatch: f64,
    /// The share of its spread that the trend took by fitting noise.
    pub overfit: f64,
}

/// A sampler for each of the `groups` of `variables`, for rounds of `sample_size` rows.
pub fn samplers(
    variables: &[Variable],
    groups: &[Vec<usize>],
    target: &Coded,
    sample_size: usize,
    cancel: &Cancel,
) -> Result<Vec<Sampler>> {
    let given = Given::new(variables, target);
    groups.par_iter().map(|group| Sampler::new(&given, group, sample_size, cancel)).collect()
}

/// Up to `size` of the rows, ascending. Evenly spread ones could fall in step with a design.
fn some_rows(n_rows: usize, size: usize) -> Vec<usize> {
    let mut rows = keyed::sample(&mut keyed::stream(0, 0, "rows"), n_rows, size.min(n_rows));
    rows.sort_unstable();
    rows.into_iter().map(|row| row as usize).collect()
}

/// A number for each row that describes a variable, with its trend.
struct Response {
    values: Vec<f64>,
    fitted: Vec<f64>,
    trend: Trend,
}

impl Response {
    fn new(values: Vec<f64>, given: &Given, others: &[usize], cancel: &Cancel) -> Result<Self> {
        let sampled: Vec<f64> = given.rows.iter().map(|&row| values[row]).collect();
        let trend = Trend::new(&sampled, given, others, cancel)?;
        Ok(Self { fitted: trend.fitted(given), values, trend })
    }

    /// A numeric variable, or its logarithm if that has the likelier fit.
    fn of_number(at: usize, given: &Given, others: &[usize], cancel: &Cancel) -> Result<Self> {
        let variable = &given.variables[at];
        let values = || (0..given.n_rows()).map(|row| variable.values.get(row));
        let plain = Self::new(values().collect(), given, others, cancel)?;
        if !variable.is_positive {
            return Ok(plain);
        }
        let log = Self::new(values().map(libm::log).collect(), given, others, cancel)?;
        let known = || given.rows.iter().map(|&row| log.values[row]).filter(|x| x.is_finite());
        let count = known().count() as f64;
        let deviance =
            |trend: &Trend| count * libm::log(trend.noise) + 4.0 * trend.n_terms() as f64;
        let is_likelier =
            deviance(&log.trend) + 2.0 * known().sum::<f64>() < deviance(&plain.trend);
        Ok(if is_likelier { log } else { plain })
    }

    fn residuals(&self) -> Vec<f64> {
        self.values.iter().zip(&self.fitted).map(|(value, fitted)| value - fitted).collect()
    }

    /// The spread of the trend, in units of the noise around it.
    fn strength(&self) -> f64 {
        let mean = self.fitted.iter().sum::<f64>() / self.fitted.len() as f64;
        let squares: f64 = self.fitted.iter().map(|fitted| (fitted - mean).powi(2)).sum();
        (squares / self.fitted.len() as f64 / self.trend.noise.max(f64::MIN_POSITIVE)).sqrt()
    }
}

fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| f64::from(value)).collect()
}

/// The responses whose trends give the means of the variables in `group`.
fn responses(given: &Given, group: &[usize], cancel: &Cancel) -> Result<Vec<Response>> {
    let others: Vec<usize> = (0..given.variables.len()).filter(|at| !group.contains(at)).collect();
    let mut responses = vec![];
    for &at in group {
        let (coded, room) = (&given.variables[at].coded, MAX_TRENDS - responses.len());
        if !coded.is_numeric() {
            for level in coded.responses().iter().take(coded.n_means().min(room)) {
                responses.push(Response::new(widened(level), given, &others, cancel)?);
            }
        } else if room > 0 {
            responses.push(Response::of_number(at, given, &others, cancel)?);
        }
    }
    Ok(responses)
}

/// The variables that lead for any of the `responses`, each one's first before any one's second.
fn leading(responses: &[Response]) -> Vec<usize> {
    let mut leading = vec![];
    for place in 0..responses.first().map_or(0, |response| response.trend.leading.len()) {
        for at in responses.iter().map(|response| response.trend.leading[place]) {
            leading.extend((!leading.contains(&at)).then_some(at));
        }
    }
    leading
}

impl Sampler {
    fn new(given: &Given, group: &[usize], sample_size: usize, cancel: &Cancel) -> Result<Self> {
        let mut responses = responses(given, group, cancel)?;
        let coded = |&at: &usize| &given.variables[at].coded;
        // One donor gives all of a group's values, so only a lone number can be shifted.
        let is_shifted = matches!(group, [at]
            if coded(at).is_numeric() && coded(at).counts.len() > MIN_SHIFTED_VALUES);
        let (described, shuffled) = if is_shifted {
            let residuals = responses[0].residuals();
            let is_exact = responses[0].strength() > 1e7;
            let described = if is_exact { vec![] } else { Coded::numeric(&residuals).responses() };
            (described, if is_exact { vec![] } else { vec![residuals] })
        } else {
            let described: Vec<Vec<f32>> = group
                .iter()
                .map(coded)
                .flat_map(|x| [x.responses(), x.level_scores()])
                .flatten()
                .collect();
            let step = described.len().div_ceil(4 * MAX_TRENDS).max(1);
            let shuffled = described.iter().step_by(step).map(|x| widened(x)).collect();
            (described, shuffled)
        };

        let leading = leading(&responses);
        let trends: Vec<Coded> = responses.iter().map(|x| Coded::numeric(&x.fitted)).collect();
        let columns: Vec<&Coded> = leading.iter().map(coded).chain(&trends).collect();
        let mut guides = vec![];
        for (response, column) in responses.iter().zip(&trends) {
            if !is_shifted {
                guides.push(Guide { column, weight: response.strength() });
            } else if response.trend.is_found {
                let curved = Some(response.trend.curved()).filter(|all| all.len() <= MAX_CURVED);
                let columns = curved.iter().flatten().map(coded).filter(|x| x.is_numeric());
                guides.extend(columns.chain([column]).map(Guide::new));
            }
        }
        let leaves = partition::leaves(given.n_rows(), &described, &columns, guides, cancel)?;

        let mut mismatch = diagnosis::missed_dependence(&leaves, &shuffled, given, &leading);
        mismatch += responses.iter().map(|x| x.trend.left_out).fold(0.0, f64::max);
        let n_terms = responses.iter().map(|x| x.trend.n_terms()).sum::<usize>() as f64;
        let overfit = n_terms / (responses.len().max(1) * given.rows.len()) as f64;
        let mut neighbourhoods = Neighbourhoods { leaves, shift: None };
        if is_shifted {
            let Response { values, fitted, .. } = responses.remove(0);
            neighbourhoods.shift = Some(Shift { values, trend: fitted });
        } else {
            mismatch += diagnosis::unmatched_trend(&neighbourhoods, &responses, sample_size);
        }
        Ok(Self { neighbourhoods, mismatch, overfit })
    }
}
