//! Turns a batch's predictions into losses, and keeps them.

use ndarray::Array2;
use rayon::prelude::*;

use crate::buffer_pool::BufferPool;
use crate::loss::measure::{Measure, Scorer};
use crate::loss::Target;
use crate::methods::permutation::variance::{Places, RoundPlaces, Shares};
use crate::models::predictor::Answers;
use crate::plan::{Batch, Design, Round};
use crate::stats::spread::{Spread, Units};
use crate::{Cancel, Result};

/// Fewer followed rows than this would make a variance too noisy.
const MIN_PLACES: usize = 2_000;

/// One measure's results.
#[derive(Debug, Clone)]
pub struct Scores {
    /// By round.
    pub full: Vec<f64>,
    /// By round.
    pub baseline: Vec<f64>,
    /// By group and round.
    pub permuted: Array2<f64>,
    /// For each group, that of the difference or the ratio of the means, over rows and shuffles.
    pub spreads: Vec<Spread>,
}

/// One measure in one round, with nothing permuted.
struct Reference {
    scorer: Scorer,
    loss: f64,
    /// By position.
    influence: Vec<f64>,
}

/// What is recorded for one group under one measure.
#[derive(Clone, Default)]
struct GroupRecord {
    losses: Vec<f64>,
    /// Of the difference from the full loss.
    shares: Shares,
    /// For a ratio: those of the full loss, and the sum of its cells' products with the others.
    full_shares: Shares,
    products: f64,
}

impl GroupRecord {
    /// The spread of the sum over the rounds, whose mean `full` loss is given.
    fn spread(&self, is_ratio: bool, full: f64, blocks: &[u8]) -> Spread {
        if !is_ratio {
            return self.shares.spread(blocks);
        }
        let ratio = self.losses.iter().sum::<f64>() / self.losses.len() as f64 / full;
        let shares = self.shares.plus(1.0 - ratio, &self.full_shares, self.products);
        shares.spread(blocks).scaled(full.recip())
    }
}

pub struct Scoreboard {
    target: Target,
    measures: Vec<Measure>,
    places: Places,
    /// By measure and round.
    full: Array2<f64>,
    baseline: Array2<f64>,
    /// By group and measure. Empty for an inactive group.
    records: Vec<Vec<GroupRecord>>,
    /// For each round of the latest batch.
    references: Vec<(Vec<Reference>, RoundPlaces)>,
    buffers: BufferPool<Buffers>,
}

type Buffers = [Vec<f64>; 3];

impl Scoreboard {
    /// `variance_bytes` bounds the memory for standard errors.
    pub fn new(
        target: Target,
        measures: Vec<Measure>,
        units: Units,
        design: &Design,
        variance_bytes: usize,
    ) -> Self {
        let n_active = design.groups.iter().filter(|group| group.active).count();
        let n_shares: usize =
            measures.iter().map(|measure| 1 + usize::from(measure.is_ratio)).sum();
        let max_places = (variance_bytes / 8 / (n_active * n_shares).max(1)).max(MIN_PLACES);
        let places = Places::new(units, design.sample_size * design.rounds, max_places);
        let record =
            GroupRecord { losses: vec![f64::NAN; design.rounds], ..GroupRecord::default() };
        let records = (design.groups.iter())
            .map(|group| vec![record.clone(); if group.active { measures.len() } else { 0 }])
            .collect();
        let full = Array2::from_elem((measures.len(), design.rounds), f64::NAN);
        Self {
            target,
            measures,
            places,
            baseline: full.clone(),
            full,
            records,
            references: vec![],
            buffers: BufferPool::default(),
        }
    }

    pub fn record(&mut self, batch: &Batch, answers: &dyn Answers, cancel: &Cancel) -> Result<()> {
        if self.measures.is_empty() {
            return Ok(());
        }
        // A batch that only goes on with the last one's round has its references.
        if batch.rounds[0].opens || batch.rounds[0].baseline.is_some() {
            self.record_unpermuted(batch, answers, cancel)?;
        }
        let is_asked = |(group, _): &(usize, _)| batch.groups.binary_search(group).is_ok();
        let asked: Vec<_> = self.records.iter_mut().enumerate().filter(is_asked).collect();
        let rounds = RoundScorer {
            batch,
            answers,
            measures: &self.measures,
            references: &self.references,
            cancel,
        };
        let outcomes: Vec<Result<()>> = (asked.into_par_iter().enumerate().with_max_len(1))
            .map(|(shuffle, (_, records))| {
                self.buffers.with(|buffers| rounds.score_shuffle(shuffle, records, buffers))
            })
            .collect();
        // Reporting the first fault keeps the error the same on any number of threads.
        outcomes.into_iter().collect()
    }

    fn record_unpermuted(
        &mut self,
        batch: &Batch,
        answers: &dyn Answers,
        cancel: &Cancel,
    ) -> Result<()> {
        if batch.rounds[0].opens {
            self.references.clear();
        }
        let scored: Vec<_> = (batch.rounds.par_iter().enumerate())
            .map(|(at, round)| {
                cancel.check().and_then(|()| {
                    self.buffers.with(|buffers| self.score_unpermuted(round, at, answers, buffers))
                })
            })
            .collect();
        for (round, scored) in batch.rounds.iter().zip(scored) {
            let (references, baselines) = scored?;
            for (measure, baseline) in baselines.into_iter().enumerate() {
                self.baseline[(measure, round.index)] = baseline;
            }
            if round.opens {
                for (measure, reference) in references.iter().enumerate() {
                    self.full[(measure, round.index)] = reference.loss;
                }
                self.references.push((references, self.places.of(round)));
            }
        }
        Ok(())
    }

    /// Each measure's reference and, if the batch holds it, its baseline loss.
    fn score_unpermuted(
        &self,
        round: &Round,
        at: usize,
        answers: &dyn Answers,
        [values, shuffled, _]: &mut Buffers,
    ) -> Result<(Vec<Reference>, Vec<f64>)> {
        answers.fill(at, None, values);
        if let Some(shuffle) = &round.baseline {
            follow_targets(values, shuffle, answers.width(), shuffled);
        }
        let (mut references, mut baselines) = (vec![], vec![]);
        for measure in &self.measures {
            measure.loss.check(values, None)?;
            let scorer = measure.scorer(&self.target, &round.rows, answers.width())?;
            let mut influence = vec![];
            baselines.extend(round.baseline.iter().map(|_| scorer.score(shuffled, &mut influence)));
            let loss = scorer.score(values, &mut influence);
            scorer.spread_to_positions(&mut influence, round.rows.len());
            references.push(Reference { loss, scorer, influence });
        }
        Ok((references, baselines))
    }

    /// One entry for each measure.
    pub fn scores(&self) -> Vec<Scores> {
        let (n_rounds, blocks) = (self.full.ncols(), self.places.blocks());
        let scores = |(at, measure): (usize, &Measure)| {
            let full = self.full.row(at).to_vec();
            let permuted =
                Array2::from_shape_fn((self.records.len(), n_rounds), |(group, round)| {
                    self.records[group].get(at).map_or(full[round], |record| record.losses[round])
                });
            let mean_full = full.iter().sum::<f64>() / n_rounds as f64;
            let spread = |records: &Vec<GroupRecord>| {
                records.get(at).map_or(Spread::EXACT, |record| {
                    let spread = record.spread(measure.is_ratio, mean_full, &blocks);
                    spread.scaled(self.places.stride().sqrt() / n_rounds as f64)
                })
            };
            let spreads = self.records.iter().map(spread).collect();
            Scores { full, baseline: self.baseline.row(at).to_vec(), permuted, spreads }
        };
        self.measures.iter().enumerate().map(scores).collect()
    }
}

/// Scores a batch's permutations against its rounds' references.
struct RoundScorer<'a> {
    batch: &'a Batch,
    answers: &'a dyn Answers,
    measures: &'a [Measure],
    /// By round.
    references: &'a [(Vec<Reference>, RoundPlaces)],
    cancel: &'a Cancel,
}

impl RoundScorer<'_> {
    fn score_shuffle(
        &self,
        shuffle: usize,
        records: &mut [GroupRecord],
        [values, influence, scratch]: &mut Buffers,
    ) -> Result<()> {
        for (at, (round, (references, places))) in
            self.batch.rounds.iter().zip(self.references).enumerate()
        {
            self.cancel.check()?;
            self.answers.fill(at, Some(shuffle), values);
            for ((record, reference), measure) in
                records.iter_mut().zip(references).zip(self.measures)
            {
                measure.loss.check(values, Some(self.batch.groups[shuffle]))?;
                let loss = reference.scorer.score(values, influence);
                record.losses[round.index] = loss;
                reference.scorer.spread_to_positions(influence, round.rows.len());
                influence.iter_mut().zip(&reference.influence).for_each(|(own, full)| *own -= full);
                let donors = round.partners(shuffle);
                record.shares.add(places, influence, donors, scratch);
                if measure.is_ratio {
                    record.full_shares.add(places, &reference.influence, donors, scratch);
                    record.products += places.dot(influence, &reference.influence);
                }
            }
        }
        Ok(())
    }
}

/// Shuffling the targets is the same as sending each prediction to the target that it would meet.
fn follow_targets(values: &[f64], shuffle: &[u32], width: usize, moved: &mut Vec<f64>) {
    moved.resize(values.len(), 0.0);
    for (values, &position) in values.chunks_exact(width).zip(shuffle) {
        moved[position as usize * width..]
            .iter_mut()
            .zip(values)
            .for_each(|(to, from)| *to = *from);
    }
}
