//! Exact importance: each row's loss, averaged over every other row as its donor.

use std::ops::Range;

use rayon::prelude::*;

use crate::data::order_key;
use crate::loss::measure::{check_values, Measure, Scorer};
use crate::loss::{Aggregate, Loss, Predicted, RowLoss, Target};
use crate::models::predictor::{Classes, Profile};
use crate::stats::spread::{Spread, Units};
use crate::{memory, Cancel, Error, Result};

/// The most tasks whose sums are held at a time.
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
    /// For each of the scorer's rows.
    own_losses: Vec<f64>,
    loss: f64,
    influence: Vec<f64>,
}

/// One measure's sums of pair losses, the pair of a row with itself included.
#[derive(Debug, Clone, Default)]
struct PairSums {
    /// For each of its rows so far, over the donors.
    received: Vec<f64>,
    /// For each class of donors, over its rows, weighted. Empty until there is a row.
    donated: Vec<f64>,
}

/// One group's sums for each measure, over the first rows.
#[derive(Debug, Clone, Default)]
pub struct PartialSums {
    sums: Vec<PairSums>,
    n_rows: usize,
}

pub struct AllPairs {
    y: Vec<f64>,
    own: Vec<f64>,
    width: usize,
    measures: Vec<Measure>,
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
        check_values(measures, own.values, None)?;
        let reference = |measure: &Measure| {
            let (Loss::ByRow(row_loss, aggregate), None, false) =
                (measure.loss, measure.class, measure.is_reversed)
            else {
                return Err(Error::Invalid("the loss is not a sum over rows".into()));
            };
            let scorer = measure.scorer(target, &rows, own.width)?;
            let of_row = |row: usize| &own.values[scorer.position(row) * own.width..][..own.width];
            let values: Vec<f64> = (0..scorer.target.len()).flat_map(of_row).copied().collect();
            let (mut own_losses, mut influence) = (vec![0.0; scorer.target.len()], vec![]);
            row_loss.each(&scorer.target.y, Predicted { values: &values, ..own }, &mut own_losses);
            let loss = scorer.score(own.values, &mut influence);
            Ok(Reference { scorer, row_loss, aggregate, own_losses, loss, influence })
        };
        let references = measures.iter().map(reference).collect::<Result<_>>()?;
        Ok(Self {
            y: target.y.clone(),
            own: own.values.to_vec(),
            width: own.width,
            measures: measures.to_vec(),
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

    /// Roughly how many steps [`AllPairs::advance`] takes in all.
    pub fn cost(&self, profile: &dyn Profile) -> f64 {
        self.y.len() as f64 * if self.closed_form(profile).is_some() { 1.0 } else { profile.cost() }
    }

    /// The share of the rows that `partial` holds.
    pub fn progress(&self, partial: &PartialSums) -> f64 {
        partial.n_rows as f64 / self.y.len() as f64
    }

    /// Adds some rows to `partial`, and more until `is_due`. Once it has them all, gives the result
    /// for each measure. `group` only names the culprit of a fault.
    pub fn advance(
        &self,
        partial: &mut PartialSums,
        profile: &dyn Profile,
        group: Option<usize>,
        is_due: impl Fn() -> bool,
        cancel: &Cancel,
    ) -> Result<Option<Vec<Exact>>> {
        let donors = profile.donors();
        if let Some(part) = self.closed_form(profile) {
            return Ok(Some(self.finish_sums(donors, self.squared_sums(donors, part))));
        }
        let counts = donors.totals(|_| 1.0);
        let (per_task, mut n_tasks) = (profile.rows_at_a_time(), rayon::current_num_threads());
        let task = |&start: &usize| {
            cancel.check()?;
            let rows = start..self.y.len().min(start + per_task);
            self.sums(&counts, start, &profile.predict(rows, cancel)?, group)
        };
        loop {
            let starts: Vec<usize> =
                (partial.n_rows..self.y.len()).step_by(per_task).take(n_tasks).collect();
            memory::check_room(starts.len() * per_task * counts.len() * (self.width + 1) * 8)?;
            // The parts are added in their order, so the size of a wave does not change the sums.
            for part in starts.par_iter().with_max_len(1).map(task).collect::<Vec<_>>() {
                partial.append(part?)?;
            }
            if partial.n_rows == self.y.len() {
                return Ok(Some(self.finish(donors, partial)));
            } else if is_due() {
                return Ok(None);
            }
            n_tasks = (2 * n_tasks).min(TASKS_PER_WAVE).max(n_tasks);
        }
    }

    /// Adds the next rows, given their predictions with each class of donors and its size.
    pub fn add(
        &self,
        partial: &mut PartialSums,
        counts: &[f64],
        predictions: &[f64],
        group: Option<usize>,
    ) -> Result<()> {
        partial.append(self.sums(counts, partial.n_rows, predictions, group)?)
    }

    /// As [`AllPairs::add`], for the rows from `start` on, and into sums of their own.
    fn sums(
        &self,
        counts: &[f64],
        start: usize,
        predictions: &[f64],
        group: Option<usize>,
    ) -> Result<PartialSums> {
        check_values(&self.measures, predictions, group)?;
        let per_row = counts.len() * self.width;
        let n_rows = predictions.len() / per_row;
        let (mut y, mut losses) = (vec![0.0; counts.len()], vec![0.0; counts.len()]);
        let sums = |Reference { scorer, row_loss, .. }: &Reference| {
            let mut sums = PairSums::default();
            for row in scorer.rows_at(start..start + n_rows) {
                let values = &predictions[(scorer.position(row) - start) * per_row..][..per_row];
                y.fill(scorer.target.y[row]);
                row_loss.each(&y, Predicted { values, width: self.width }, &mut losses);
                sums.received.push(crate::dot(&losses, counts));
                sums.donated.resize(counts.len(), 0.0);
                let weight = scorer.target.weights[row];
                sums.donated.iter_mut().zip(&losses).for_each(|(sum, loss)| *sum += weight * loss);
            }
            sums
        };
        Ok(PartialSums { sums: self.references.iter().map(sums).collect(), n_rows })
    }

    /// With `part` as `h` and `u = y - prediction + h`, the pair (i, k) has the loss `(uᵢ - hₖ)²`.
    fn squared_sums<'a>(
        &'a self,
        donors: &'a Classes,
        mut part: Vec<f64>,
    ) -> impl Iterator<Item = PairSums> + 'a {
        let n = part.len() as f64;
        let centre = part.iter().sum::<f64>() / n;
        part.iter_mut().for_each(|h| *h -= centre);
        let part_squares = crate::dot(&part, &part);
        let sums = move |Reference { scorer, .. }: &Reference| {
            let rows = (0..scorer.target.len()).map(|row| scorer.position(row));
            let rest: Vec<f64> = rows.map(|row| self.y[row] - self.own[row] + part[row]).collect();
            let rest_squared: Vec<f64> = rest.iter().map(|u| u * u).collect();
            let [first, second] =
                [&rest, &rest_squared].map(|values| crate::dot(values, &scorer.target.weights));
            let total = scorer.target.total_weight;
            let donated = |&row: &u32| {
                second - 2.0 * first * part[row as usize] + total * part[row as usize].powi(2)
            };
            PairSums {
                received: rest_squared.iter().map(|square| n * square + part_squares).collect(),
                donated: donors.examples.iter().map(donated).collect(),
            }
        };
        self.references.iter().map(sums)
    }

    /// The result for each measure, once `partial` holds every row. It is then empty again.
    pub fn finish(&self, donors: &Classes, partial: &mut PartialSums) -> Vec<Exact> {
        self.finish_sums(donors, std::mem::take(partial).sums.into_iter())
    }

    fn finish_sums(&self, donors: &Classes, sums: impl Iterator<Item = PairSums>) -> Vec<Exact> {
        let finish = |((measure, reference), sums): ((&Measure, &Reference), PairSums)| {
            let Exact { loss, spread } =
                reference.finish(measure.is_ratio, donors, sums, &self.units);
            Exact { loss, spread: measure.kept(spread) }
        };
        self.measures.iter().zip(&self.references).zip(sums).map(finish).collect()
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

impl PartialSums {
    fn append(&mut self, later: Self) -> Result<()> {
        self.n_rows += later.n_rows;
        self.sums.resize(later.sums.len(), PairSums::default());
        for (sums, later) in self.sums.iter_mut().zip(later.sums) {
            if sums.donated.is_empty() {
                sums.donated = memory::filled(0.0, later.donated.len())?;
            }
            sums.received.extend(later.received);
            crate::add_to(&mut sums.donated, &later.donated);
        }
        Ok(())
    }
}

impl Reference {
    fn finish(&self, is_ratio: bool, donors: &Classes, sums: PairSums, units: &Units) -> Exact {
        let (target, n) = (&self.scorer.target, donors.of_row.len() as f64);
        if donors.len() == 1 || target.is_empty() {
            return Exact { loss: self.loss, spread: Spread::EXACT };
        }
        let mut as_receiver: Vec<f64> = (sums.received.iter().zip(&self.own_losses))
            .map(|(received, own)| (received - own) / (n - 1.0))
            .collect();
        let mean = target.mean(&as_receiver);
        let (_, slope) = self.aggregate.of_mean(target, mean);
        let loss = self.aggregate.of_rows(target, &mut as_receiver);
        let [of_permuted, of_full] = contrast(is_ratio, loss, self.loss);
        // A row's pair with itself does not count. Outside the subgroup, its weight is zero.
        let as_donor = |class: u32, weight: f64, own_loss: f64| {
            let others = target.total_weight - weight;
            let donated = sums.donated[class as usize] - weight * own_loss;
            of_permuted * slope * (donated - mean * others) / (target.total_weight * (n - 1.0))
        };
        let mut influence: Vec<f64> =
            donors.of_row.iter().map(|&class| as_donor(class, 0.0, 0.0)).collect();
        for (row, (permuted, full)) in as_receiver.iter().zip(&self.influence).enumerate() {
            let at = self.scorer.position(row);
            influence[at] = as_donor(donors.of_row[at], target.weights[row], self.own_losses[row])
                + (of_permuted * permuted + of_full * full);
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
