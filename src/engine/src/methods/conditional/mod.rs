//! Conditional permutation: finds the [`Neighbourhoods`] within which a group's values move.
//!
//! A regression gives each column's trend in the others. A tree then gathers the rows that are
//! alike in that trend and in whatever it has missed, such as a changing spread. Last, a diagnosis
//! says how far the two fall short.

mod diagnosis;
mod given;
mod least_squares;
mod partition;
mod screen;
mod terms;
#[cfg(test)]
mod tests;
mod trend;

use rayon::prelude::*;

use diagnosis::ClosePairs;
use given::TRIAL_ROWS;
pub use given::{Given, Variable};
use partition::Guide;
use trend::Trend;

use crate::plan::{keyed, Neighbourhoods, Shift};
use crate::stats::coded::Coded;
use crate::{memory, Cancel, Result};

/// A wide group is summarised by this many trends.
const MAX_TRENDS: usize = 8;
/// A column with fewer distinct values cannot follow a small shift.
const MIN_SHIFTED_VALUES: usize = 12;
/// A trend that is so much stronger than its noise leaves only rounding errors.
const EXACT_STRENGTH: f64 = 1e7;
/// A round has few real values to deal out, so they miss the wishes: by about this, in rows' worth
/// of the change. It was set by simulation.
const DEALING_MISMATCH: f64 = 1.5;
/// The diagnosis looks at so many of the numbers that describe a group.
const MAX_DIAGNOSED: usize = 32;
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

/// Samplers for rounds of `sample_size` rows: for the first of `groups`, and for the next ones that
/// start before `is_due`.
pub fn samplers(
    given: &Given,
    groups: &[Vec<usize>],
    sample_size: usize,
    is_due: impl Fn() -> bool + Sync,
    cancel: &Cancel,
) -> Result<Vec<Sampler>> {
    let n_threads = rayon::current_num_threads();
    let started = groups.iter().enumerate().take_while(|&(at, _)| at < n_threads || !is_due());
    let fit = |(at, group): (usize, &Vec<usize>)| {
        memory::check_room(n_threads.min(groups.len()) * working_bytes(given, group))?;
        Ok((at, Sampler::new(given, group, sample_size, cancel)?))
    };
    let mut found: Vec<_> = started.fuse().par_bridge().map(fit).collect::<Result<_>>()?;
    found.sort_unstable_by_key(|&(at, _)| at);
    Ok(found.into_iter().map(|(_, sampler)| sampler).collect())
}

/// About the most memory that fitting the sampler of `group` takes.
fn working_bytes(given: &Given, group: &[usize]) -> usize {
    let n_means: usize = group.iter().map(|&at| given.variables[at].coded.n_means()).sum();
    given.n_rows() * (80 + 20 * n_means.min(MAX_TRENDS) + 16 * group.len().max(n_means.min(16)))
        + 8 * given.rows.len() * trend::MAX_TERMS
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
        Ok(Self::with_trend(values, Trend::new(&sampled, given, others, cancel)?, given))
    }

    fn with_trend(values: Vec<f64>, trend: Trend, given: &Given) -> Self {
        Self { fitted: trend.fitted(given), values, trend }
    }

    /// A numeric variable, or its logarithm if that has the likelier fit.
    fn of_number(at: usize, given: &Given, others: &[usize], cancel: &Cancel) -> Result<Self> {
        let variable = &given.variables[at];
        let mut values = variable.values.dense(given.n_rows()).into_owned();
        if !variable.is_positive {
            return Self::new(values, given, others, cancel);
        }
        // A trial saves time only if the two fits cost less than a second one on all the rows.
        let is_trial = given.rows.len() > 2 * TRIAL_ROWS;
        let rows = if is_trial { &given.rows[..TRIAL_ROWS] } else { &given.rows };
        let plain: Vec<f64> = rows.iter().map(|&row| values[row]).collect();
        let logs: Vec<f64> = plain.iter().copied().map(libm::log).collect();
        let mut trend = Trend::new(&plain, given, others, cancel)?;
        let of_logs = Trend::new(&logs, given, others, cancel)?;
        let known = || logs.iter().filter(|x| x.is_finite());
        let count = known().count() as f64;
        let deviance =
            |trend: &Trend| count * libm::log(trend.noise) + 4.0 * trend.n_terms() as f64;
        if deviance(&of_logs) + 2.0 * known().sum::<f64>() < deviance(&trend) {
            values.iter_mut().for_each(|value| *value = libm::log(*value));
            trend = of_logs;
        }
        if is_trial {
            Self::new(values, given, others, cancel)
        } else {
            Ok(Self::with_trend(values, trend, given))
        }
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
    let mut is_other = vec![true; given.variables.len()];
    group.iter().for_each(|&at| is_other[at] = false);
    let others: Vec<usize> = (0..is_other.len()).filter(|&at| is_other[at]).collect();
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
        let trends = || responses.iter().map(|response| &response.trend);
        let left_out = trends().map(|trend| trend.left_out).fold(0.0, f64::max);
        let n_terms = trends().map(Trend::n_terms).sum::<usize>();
        let overfit = n_terms as f64 / (responses.len().max(1) * given.rows.len()) as f64;
        let coded: Vec<&Coded> = group.iter().map(|&at| &given.variables[at].coded).collect();
        let (neighbourhoods, missed) = match coded[..] {
            // One donor gives all of a group's values, so only a lone number can be shifted.
            [one] if one.is_numeric() && one.counts.len() > MIN_SHIFTED_VALUES => {
                moving_residuals(given, responses.remove(0), sample_size, cancel)?
            }
            _ => moving_values(given, &coded, &responses, sample_size, cancel)?,
        };
        Ok(Self { neighbourhoods, mismatch: missed + left_out, overfit })
    }
}

/// Neighbourhoods for the residuals of one number, and their mismatch.
fn moving_residuals(
    given: &Given,
    response: Response,
    sample_size: usize,
    cancel: &Cancel,
) -> Result<(Neighbourhoods, f64)> {
    let (mut leaves, mut missed) = (vec![0; given.n_rows()], 0.0);
    if response.strength() < EXACT_STRENGTH {
        let (trend, fitted) = (&response.trend, Coded::numeric(&response.fitted));
        let coded = |&at: &usize| &given.variables[at].coded;
        let columns: Vec<&Coded> = trend.leading.iter().map(coded).chain([&fitted]).collect();
        // A curve is seldom of just the right shape, so its variables keep the rows close as well.
        let curved = Some(trend.curved()).filter(|curved| curved.len() <= MAX_CURVED);
        let guides = curved.iter().flatten().map(coded).filter(|column| column.is_numeric());
        let guides = guides.chain(trend.is_found.then_some(&fitted)).map(Guide::new).collect();
        let residuals = response.residuals();
        let described = Coded::numeric(&residuals).responses();
        leaves = partition::leaves(given.n_rows(), &described, &columns, guides, cancel)?;
        missed = ClosePairs::new(given, &trend.leading).missed_in_residuals(&leaves, &residuals);
        let explained = 1.0 - 1.0 / (1.0 + response.strength().powi(2));
        missed += DEALING_MISMATCH * explained / sample_size as f64;
    }
    let shift = Some(Shift { values: response.values, trend: response.fitted });
    Ok((Neighbourhoods { leaves, shift }, missed))
}

/// Neighbourhoods for the whole values of a `group`, and their mismatch.
fn moving_values(
    given: &Given,
    group: &[&Coded],
    responses: &[Response],
    sample_size: usize,
    cancel: &Cancel,
) -> Result<(Neighbourhoods, f64)> {
    let leading = leading(responses);
    let trends: Vec<Coded> = responses.iter().map(|one| Coded::numeric(&one.fitted)).collect();
    let columns: Vec<&Coded> =
        leading.iter().map(|&at| &given.variables[at].coded).chain(&trends).collect();
    let guides = (trends.iter().zip(responses))
        .map(|(column, response)| Guide { column, weight: response.strength() })
        .collect();
    let described: Vec<Vec<f32>> =
        group.iter().flat_map(|one| [one.responses(), one.level_scores()]).flatten().collect();
    let leaves = partition::leaves(given.n_rows(), &described, &columns, guides, cancel)?;
    let pairs = ClosePairs::new(given, &leading);
    let missed = (described.iter().step_by(described.len().div_ceil(MAX_DIAGNOSED).max(1)))
        .map(|values| pairs.missed_in_values(&leaves, &widened(values)))
        .fold(0.0, f64::max);
    let neighbourhoods = Neighbourhoods { leaves, shift: None };
    let unmatched = diagnosis::unmatched_trend(&neighbourhoods, responses, sample_size);
    Ok((neighbourhoods, missed + unmatched))
}
