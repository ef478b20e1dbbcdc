//! Choosing a row's variables, and measuring their slopes.

use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::neighbourhood::Neighbourhood;
use super::variable::{Moves, CHOICES};
use crate::{Cancel, Result};

/// Strong variables hide weak ones, so the shortlist is made in rounds, each on what is left.
const ROUNDS: usize = 3;

/// The fewest trials in which a variable must change the prediction.
const FEWEST_CHANGES: usize = 8;

/// The standard errors by which a slope must differ from zero.
const LEAST_SCORE: f64 = 3.0;

/// A neighbour in which a variable has moved. It is predicted again with the row's own value.
#[derive(Clone, Copy)]
pub struct Trial {
    pub neighbour: usize,
    choice: usize,
}

/// Centred, and scaled so that their squares neither overflow nor vanish.
fn standardised(predictions: &[f64]) -> (Vec<f64>, f64) {
    let (mean, size) = (predictions.mean(), predictions.abs_max().max(f64::MIN_POSITIVE));
    (predictions.iter().map(|prediction| (prediction - mean) / size).collect(), size)
}

impl Neighbourhood {
    /// The least-squares slope of `residuals` on a variable, and the squares that it explains.
    fn regress(&self, moves: &Moves, residuals: &[f64]) -> (f64, f64) {
        let (mut sum, mut squares, mut product, mut total) = (0.0, 0.0, 0.0, 0.0);
        self.each_choice(moves.column, residuals.len(), |neighbour, choice| {
            let (change, residual) = (moves.changes[choice], residuals[neighbour]);
            sum += change;
            squares += change * change;
            product += change * residual;
            total += residual;
        });
        let mean = sum / residuals.len() as f64;
        let (squares, product) = (squares - mean * sum, product - mean * total);
        let slope = if squares > 1e-12 { product / squares } else { 0.0 };
        (slope, slope * product)
    }

    fn subtract(&self, moves: &Moves, slope: f64, residuals: &mut [f64]) {
        self.each_choice(moves.column, residuals.len(), |neighbour, choice| {
            residuals[neighbour] -= slope * moves.changes[choice];
        });
    }

    /// Up to `size` of the moving variables: those that explain most of the predictions.
    pub fn shortlist(
        &self,
        predictions: &[f64],
        size: usize,
        cancel: &Cancel,
    ) -> Result<Vec<usize>> {
        let mut open: Vec<usize> = (0..self.moves.len()).collect();
        if open.len() <= size {
            return Ok(open);
        }
        let (mut residuals, mut chosen) = (standardised(predictions).0, vec![]);
        for round in 1..=ROUNDS {
            let gain = |&at: &usize| {
                cancel.check().map(|()| (self.regress(&self.moves[at], &residuals).1, at))
            };
            let mut gains: Vec<(f64, usize)> = open.par_iter().map(gain).collect::<Result<_>>()?;
            gains.sort_by(|a, b| b.0.total_cmp(&a.0));
            open = gains.into_iter().map(|entry| entry.1).collect();
            chosen.extend(open.drain(..(size * round).div_ceil(ROUNDS) - chosen.len()));
            // Variables move independently, so two sweeps come close to a joint fit.
            for &at in chosen.iter().chain(&chosen) {
                cancel.check()?;
                let slope = self.regress(&self.moves[at], &residuals).0;
                self.subtract(&self.moves[at], slope, &mut residuals);
            }
        }
        Ok(chosen)
    }

    /// About `CHOICES` trials, spread evenly over the choices in which the variable moves.
    pub fn trials(&self, moves: &Moves, n_neighbours: usize) -> Vec<Trial> {
        let n_moved = moves.changes.iter().filter(|&&change| change != 0.0).count();
        let mut room = moves.changes.map(|change| usize::from(change != 0.0) * (CHOICES / n_moved));
        let mut trials = vec![];
        self.each_choice(moves.column, n_neighbours, |neighbour, choice| {
            if room[choice] > 0 {
                room[choice] -= 1;
                trials.push(Trial { neighbour, choice });
            }
        });
        trials
    }

    /// The value at the row of the linear model with these slopes, and its R².
    pub fn assess(&self, predictions: &[f64], slopes: &[(&Moves, f64)]) -> (f64, f64) {
        let (mut residuals, size) = standardised(predictions);
        let total = residuals.iter().variance();
        for &(moves, slope) in slopes {
            self.subtract(moves, slope / size, &mut residuals);
        }
        let r_squared = (1.0 - residuals.iter().variance() / total).clamp(0.0, 1.0);
        (predictions.mean() + residuals.iter().mean() * size, r_squared)
    }
}

/// A variable's slope for one of its `unit`s, unless that could be noise.
///
/// It is the mean change in the prediction over the mean change in the value, both taken in the
/// direction of the step. Least squares would let the longest steps decide. `restored` has each
/// trial's prediction with the row's own value, so a variable that is not used changes nothing.
pub fn slope(
    moves: &Moves,
    trials: &[Trial],
    predictions: &[f64],
    restored: &[f64],
) -> Option<f64> {
    let step = |(trial, restored): (&Trial, &f64)| {
        let (change, rise) = (moves.changes[trial.choice], predictions[trial.neighbour] - restored);
        let is_rounding = rise.abs() <= 64.0 * f64::EPSILON * restored.abs();
        (change.abs(), if is_rounding { 0.0 } else { rise * change.signum() })
    };
    let (runs, rises): (Vec<f64>, Vec<f64>) = trials.iter().zip(restored).map(step).unzip();
    if rises.iter().filter(|&&rise| rise != 0.0).count() < FEWEST_CHANGES {
        return None;
    }
    let (rise, run) = (rises.iter().sum::<f64>(), runs.iter().sum::<f64>());
    let relative_error = |(a, b): (&f64, &f64)| (a / rise - b / run).powi(2);
    let variance: f64 = rises.iter().zip(&runs).map(relative_error).sum();
    (variance * LEAST_SCORE.powi(2) < 1.0).then_some(rise / run)
}
