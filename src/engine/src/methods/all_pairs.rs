//! Exact importance: each row's loss, averaged over every other row as its donor.

use std::ops::Range;

use rayon::prelude::*;

use crate::data::order_key;
use crate::loss::measure::{Measure, Scorer};
use crate::loss::{Aggregate, Loss, Predicted, RowLoss, Target};
use crate::models::predictor::{Classes, Profile};
use crate::stats::spread::{Spread, Units};
use crate::{Cancel, Error, Result};

/// Tasks whose sums are held at a time. Fixed, so that sums do not depend on the thread count.
const TASKS_PER_WAVE: usize = 32;

/// An all-pairs loss, and the spread of the importance that it gives.
#[derive(Debug, Clone)]
pub struct Exact {
    pub loss: f64,
    pub spread: Spread,
}

struct Reference {
    scorer: Scorer,
    row_loss: RowLoss,
    aggregate: Aggregate,
    is_ratio: bool,
    /// For every row of the data: its weight, which is zero outside the subgroup, and its own loss.
    weights: Vec<f64>,
    own_losses: Vec<f64>,
    loss: f64,
    influence: Vec<f64>,
}

/// One measure's sums of pair losses, the pair of a row with itself included.
#[derive(Debug, Clone)]
pub struct PairSums {
    /// For each row so far, over its donors.
    received: Vec<f64>,
    /// For each class of donors, over the rows, weighted.
    donated: Vec<f64>,
}

pub struct AllPairs {
    y: Vec<f64>,
    own: Vec<f64>,
    width: usize,
    references: Vec<Reference>,
    units: Units,
}

impl AllPairs {
    /// `own` holds the predictions for the rows as given.
    pub fn new(
        target: &Target,
        measures: &[Measure],
        units: Units,
        own: Predicted,
    ) -> Result<Self> {
        let rows: Vec<u32> = (0..target.len() as u32).collect();
        let reference = |measure: &Measure| {
            let (Loss::ByRow(row_loss, aggregate), None, false) =
                (measure.loss, measure.class, measure.is_reversed)
            else {
                return Err(Error::Invalid("the loss is not a sum over rows".into()));
            };
            measure.loss.check(own.values, None)?;
            let scorer = measure.scorer(target, &rows, own.width)?;
            let (mut weights, mut own_losses, mut influence) =
                (vec![0.0; rows.len()], vec![0.0; rows.len()], vec![]);
            for (row, &weight) in scorer.target.weights.iter().enumerate() {
                weights[scorer.position(row)] = weight;
            }
            row_loss.each(&target.y, own, &mut own_losses);
            let loss = scorer.score(own.values, &mut influence);
            let is_ratio = measure.is_ratio;
            Ok(Reference {
                scorer,
                row_loss,
                aggregate,
                is_ratio,
                weights,
                own_losses,
                loss,
                influence,
            })
        };
        let references = measures.iter().map(reference).collect::<Result<_>>()?;
        Ok(Self {
            y: target.y.clone(),
            own: own.values.to_vec(),
            width: own.width,
            references,
            units,
        })
    }

    pub fn full_losses(&self) -> Vec<f64> {
        self.references.iter().map(|reference| reference.loss).collect()
    }

    /// The closed form applies only to squared errors.
    fn closed_form(&self, profile: &dyn Profile) -> Option<Vec<f64>> {
        let is_squared =
            self.references.iter().all(|reference| reference.row_loss == RowLoss::Squared);
        is_squared.then(|| profile.additive_part()).flatten()
    }

    /// Roughly how many steps [`AllPairs::of_profile`] takes.
    pub fn cost(&self, profile: &dyn Profile) -> f64 {
        self.y.len() as f64 * if self.closed_form(profile).is_some() { 1.0 } else { profile.cost() }
    }

    /// The result for each measure. `group` only names the culprit of a fault.
    pub fn of_profile(
        &self,
        profile: &dyn Profile,
        group: Option<usize>,
        cancel: &Cancel,
    ) -> Result<Vec<Exact>> {
        let donors = profile.donors();
        if let Some(part) = self.closed_form(profile) {
            return Ok(self.finish(donors, &self.squared_sums(donors, part)));
        }
        let counts = donors.totals(|_| 1.0);
        let per_task = profile.rows_at_a_time();
        let starts: Vec<usize> = (0..self.y.len()).step_by(per_task).collect();
        let mut sums = self.no_sums(donors);
        for wave in starts.chunks(TASKS_PER_WAVE) {
            let parts: Vec<Result<_>> = (wave.par_iter().with_max_len(1))
                .map(|&start| {
                    cancel.check()?;
                    let rows = start..self.y.len().min(start + per_task);
                    let mut part = self.no_sums(donors);
                    self.add(
                        &mut part,
                        &counts,
                        rows.clone(),
                        &profile.predict(rows, cancel)?,
                        group,
                    )
                    .map(|()| part)
                })
                .collect();
            for part in parts {
                for (sums, part) in sums.iter_mut().zip(part?) {
                    sums.received.extend(part.received);
                    crate::add_to(&mut sums.donated, &part.donated);
                }
            }
        }
        Ok(self.finish(donors, &sums))
    }

    pub fn no_sums(&self, donors: &Classes) -> Vec<PairSums> {
        vec![PairSums { received: vec![], donated: vec![0.0; donors.len()] }; self.references.len()]
    }

    /// Adds the next `rows`, given their predictions with each class of donors and its size.
    pub fn add(
        &self,
        sums: &mut [PairSums],
        counts: &[f64],
        rows: Range<usize>,
        predictions: &[f64],
        group: Option<usize>,
    ) -> Result<()> {
        let (mut y, mut losses) = (vec![0.0; counts.len()], vec![0.0; counts.len()]);
        for (reference, sums) in self.references.iter().zip(sums) {
            reference.scorer.loss.check(predictions, group)?;
            for (row, values) in
                rows.clone().zip(predictions.chunks_exact(counts.len() * self.width))
            {
                y.fill(self.y[row]);
                reference.row_loss.each(&y, Predicted { values, width: self.width }, &mut losses);
                sums.received.push(crate::dot(&losses, counts));
                let weight = reference.weights[row];
                sums.donated.iter_mut().zip(&losses).for_each(|(sum, loss)| *sum += weight * loss);
            }
        }
        Ok(())
    }

    /// With `part` as `h` and `u = y - prediction + h`, the pair (i, k) has the loss `(uᵢ - hₖ)²`.
    fn squared_sums(&self, donors: &Classes, mut part: Vec<f64>) -> Vec<PairSums> {
        let n = part.len() as f64;
        let centre = part.iter().sum::<f64>() / n;
        part.iter_mut().for_each(|h| *h -= centre);
        let rest: Vec<f64> =
            (0..part.len()).map(|row| self.y[row] - self.own[row] + part[row]).collect();
        let rest_squared: Vec<f64> = rest.iter().map(|u| u * u).collect();
        let part_squares = crate::dot(&part, &part);
        let sums = |reference: &Reference| {
            let [first, second] =
                [&rest, &rest_squared].map(|values| crate::dot(values, &reference.weights));
            let total = reference.scorer.target.total_weight;
            let donated = |&row: &u32| {
                second - 2.0 * first * part[row as usize] + total * part[row as usize].powi(2)
            };
            PairSums {
                received: rest_squared.iter().map(|square| n * square + part_squares).collect(),
                donated: donors.examples.iter().map(donated).collect(),
            }
        };
        self.references.iter().map(sums).collect()
    }

    /// The result for each measure, once `sums` holds every row.
    pub fn finish(&self, donors: &Classes, sums: &[PairSums]) -> Vec<Exact> {
        self.references
            .iter()
            .zip(sums)
            .map(|(reference, sums)| reference.finish(donors, sums, &self.units))
            .collect()
    }

    /// Shuffling the target is the same as taking the whole prediction from the donor.
    pub fn baseline(&self) -> impl Profile + '_ {
        let key = |row: usize| {
            self.own[row * self.width..][..self.width]
                .iter()
                .map(|&value| order_key(value))
                .collect()
        };
        Baseline { pairs: self, donors: Classes::by_key::<Vec<u64>>(self.y.len(), key) }
    }
}

impl Reference {
    fn finish(&self, donors: &Classes, sums: &PairSums, units: &Units) -> Exact {
        if donors.len() == 1 {
            return Exact { loss: self.loss, spread: Spread::EXACT };
        }
        let (target, n) = (&self.scorer.target, donors.of_row.len() as f64);
        let positions = || (0..target.len()).map(|row| self.scorer.position(row));
        let mut as_receiver: Vec<f64> = positions()
            .map(|row| (sums.received[row] - self.own_losses[row]) / (n - 1.0))
            .collect();
        let mean = target.mean(&as_receiver);
        let (_, slope) = self.aggregate.of_mean(target, mean);
        let loss = self.aggregate.of_rows(target, &mut as_receiver);
        let [of_permuted, of_full] = contrast(self.is_ratio, loss, self.loss);
        let as_donor = |(row, &class): (usize, &u32)| {
            let others = target.total_weight - self.weights[row];
            let donated = sums.donated[class as usize] - self.weights[row] * self.own_losses[row];
            of_permuted * slope * (donated - mean * others) / (target.total_weight * (n - 1.0))
        };
        let mut influence: Vec<f64> = donors.of_row.iter().enumerate().map(as_donor).collect();
        for ((row, permuted), full) in positions().zip(as_receiver).zip(&self.influence) {
            influence[row] += of_permuted * permuted + of_full * full;
        }
        Exact { loss, spread: units.spread(influence) }
    }
}

/// The derivatives of an importance with respect to the permuted and the full loss.
fn contrast(is_ratio: bool, permuted: f64, full: f64) -> [f64; 2] {
    if is_ratio {
        [1.0 / full, -permuted / (full * full)]
    } else {
        [1.0, -1.0]
    }
}

struct Baseline<'a> {
    pairs: &'a AllPairs,
    donors: Classes,
}

impl Profile for Baseline<'_> {
    fn donors(&self) -> &Classes {
        &self.donors
    }

    fn predict(&self, rows: Range<usize>, _: &Cancel) -> Result<Vec<f64>> {
        let AllPairs { own, width, .. } = self.pairs;
        let distinct =
            self.donors.examples.iter().flat_map(|&row| &own[row as usize * width..][..*width]);
        Ok(distinct.copied().collect::<Vec<f64>>().repeat(rows.len()))
    }

    fn additive_part(&self) -> Option<Vec<f64>> {
        Some(self.pairs.own.clone())
    }
}
