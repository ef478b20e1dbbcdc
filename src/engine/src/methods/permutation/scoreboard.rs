//! Turns a batch's predictions into losses, and keeps them.

use ndarray::Array2;
use rayon::prelude::*;

use crate::buffer_pool::BufferPool;
use crate::loss::measure::{check_values, Measure, Scorer};
use crate::loss::Target;
use crate::methods::permutation::variance::{Places, RoundPlaces, Shares, LISTED_BYTES};
use crate::models::predictor::Answers;
use crate::plan::{Batch, Design, Round};
use crate::stats::spread::{Spread, Units};
use crate::{memory, Cancel, Result};

/// Fewer followed rows than this would make a variance too noisy.
const MIN_PLACES: usize = 2_000;
const MIN_PLACES_OF_SUBGROUP: usize = 30;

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
    /// For each of the scorer's rows.
    influence: Vec<f64>,
}

/// What is recorded for one group under one measure.
#[derive(Clone, Default)]
struct GroupRecord {
    losses: Vec<f64>,
    /// Of the difference from the full loss.
    shares: Shares,
    /// For a ratio: those of the full loss, and the sum of its cells' products with the others.
    of_full: Option<Box<(Shares, f64)>>,
}

impl GroupRecord {
    /// The spread of the sum over the rounds, whose mean `full` loss is given.
    fn spread(&self, full: f64, blocks: &[u8]) -> Spread {
        let Some((full_shares, products)) = self.of_full.as_deref() else {
            return self.shares.spread(blocks);
        };
        let ratio = self.losses.iter().sum::<f64>() / self.losses.len() as f64 / full;
        let shares = self.shares.plus(1.0 - ratio, full_shares, *products);
        shares.spread(blocks).scaled(full.recip())
    }
}

pub struct Scoreboard {
    target: Target,
    measures: Vec<Measure>,
    places: Places,
    share_bytes: usize,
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
        let n_draws = design.sample_size * design.rounds;
        let codes = measures.iter().filter_map(|measure| Some(measure.subgroup.as_ref()?.code));
        let n_subgroups = codes.max().unwrap_or(1).max(1) as usize;
        // A unit is listed by its own subgroup, and by that of each row to which it gives.
        let n_listings = 1.0 + (n_draws as f64 / units.count() as f64).max(1.0);
        let listed_bytes = (LISTED_BYTES as f64 * n_listings / n_subgroups as f64).min(8.0);
        let of_measure = |measure: &Measure| {
            let bytes = if measure.subgroup.is_some() { listed_bytes } else { 8.0 };
            bytes * if measure.is_ratio { 2.0 } else { 1.0 }
        };
        let place_bytes = n_active as f64 * measures.iter().map(of_measure).sum::<f64>();
        let max_places = ((variance_bytes as f64 / place_bytes.max(8.0)) as usize)
            .max(MIN_PLACES.max(MIN_PLACES_OF_SUBGROUP * n_subgroups));
        let places = Places::new(units, n_draws, max_places);
        let share_bytes = (place_bytes * places.expected(n_draws) as f64) as usize;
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
            share_bytes,
            baseline: full.clone(),
            full,
            records,
            references: vec![],
            buffers: BufferPool::default(),
        }
    }

    /// About the memory that the standard errors will come to hold.
    pub fn share_bytes(&self) -> usize {
        self.share_bytes
    }

    /// About the most memory that recording `batch` adds, with predictions of this `width`.
    fn batch_bytes(&self, batch: &Batch, width: usize) -> usize {
        let of_all_rows = self.measures.iter().filter(|one| one.subgroup.is_none()).count();
        let references = batch.rounds.len() * 32 * (of_all_rows + 1);
        let buffers = rayon::current_num_threads() * (16 * width + 48);
        let share = batch.groups.len() as f64 / self.records.len().max(1) as f64;
        // The first round may claim every place, and a later one adds at most what it did.
        let share = share / (batch.rounds[0].index + 1) as f64;
        batch.rounds[0].rows.len() * (references + buffers)
            + (self.share_bytes as f64 * share) as usize
    }

    pub fn record(&mut self, batch: &Batch, answers: &dyn Answers, cancel: &Cancel) -> Result<()> {
        if self.measures.is_empty() {
            return Ok(());
        }
        memory::check_room(self.batch_bytes(batch, answers.width()))?;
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
        check_values(&self.measures, values, None)?;
        for measure in &self.measures {
            let scorer = measure.scorer(&self.target, &round.rows, answers.width())?;
            let mut influence = vec![];
            baselines.extend(round.baseline.iter().map(|_| scorer.score(shuffled, &mut influence)));
            let loss = scorer.score(values, &mut influence);
            references.push(Reference { loss, scorer, influence });
        }
        Ok((references, baselines))
    }

    /// One entry for each measure, made as it is asked for.
    pub fn scores(&self) -> impl ExactSizeIterator<Item = Scores> + '_ {
        let (n_rounds, blocks) = (self.full.ncols(), self.places.blocks());
        let scores = move |(at, measure): (usize, &Measure)| {
            let full = self.full.row(at).to_vec();
            let permuted =
                Array2::from_shape_fn((self.records.len(), n_rounds), |(group, round)| {
                    self.records[group].get(at).map_or(full[round], |record| record.losses[round])
                });
            let mean_full = full.iter().sum::<f64>() / n_rounds as f64;
            let spread = |records: &Vec<GroupRecord>| {
                records.get(at).map_or(Spread::EXACT, |record| {
                    let spread = measure.kept(record.spread(mean_full, &blocks));
                    spread.scaled(self.places.stride().sqrt() / n_rounds as f64)
                })
            };
            let spreads = self.records.iter().map(spread).collect();
            Scores { full, baseline: self.baseline.row(at).to_vec(), permuted, spreads }
        };
        self.measures.iter().enumerate().map(scores)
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
            check_values(self.measures, values, Some(self.batch.groups[shuffle]))?;
            for ((record, reference), measure) in
                records.iter_mut().zip(references).zip(self.measures)
            {
                let loss = reference.scorer.score(values, influence);
                record.losses[round.index] = loss;
                influence.iter_mut().zip(&reference.influence).for_each(|(own, full)| *own -= full);
                let (own, donors) =
                    (reference.scorer.positions.as_deref(), round.partners(shuffle));
                record.shares.add_at(places, own, influence, donors, scratch);
                if measure.is_ratio {
                    let (shares, products) = &mut **record.of_full.get_or_insert_default();
                    shares.add_at(places, own, &reference.influence, donors, scratch);
                    *products += places.dot_at(own, influence, &reference.influence);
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
