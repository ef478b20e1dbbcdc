//! Which rows each round uses, and which row gives its values to which.
//!
//! A round is a fixed sequence of steps, in DALEX's order: sample the rows, shuffle the target,
//! then shuffle each group. The plan hands these out in batches of bounded size.

mod batch;
mod generator;
pub mod keyed;
mod neighbourhoods;
#[cfg(test)]
mod tests;
mod twister;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use batch::parts;
pub use batch::{Batch, Round};
pub use generator::{sample, Generator, PredictDraw};
pub use neighbourhoods::{Neighbourhoods, Shift};
pub use twister::Twister;

use crate::error::valid_if;
use crate::{memory, Cancel, Result};

const ROWS_STEP: usize = 0;
const BASELINE_STEP: usize = 1;
const FIRST_GROUP_STEP: usize = 2;

/// One group's entries of [`Round::donors`] and [`Round::residual_donors`].
type Shuffle = (Vec<u32>, Option<Vec<u32>>);

/// Columns that are permuted together.
#[derive(Debug, Clone)]
pub struct Group {
    /// Names the group's random stream.
    pub key: String,
    /// An inactive group takes its draws but is not asked about.
    pub active: bool,
}

/// Rows from which each round takes a fixed number.
#[derive(Debug, Clone)]
pub struct Stratum {
    pub rows: Vec<u32>,
    pub size: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum Batching {
    /// One step at a time, so that other code can draw in between.
    Stepwise,
    /// At most this many predictions and rounds, but never less than one shuffle.
    Bounded { cells: usize, rounds: usize },
}

#[derive(Debug, Clone)]
pub struct Design {
    pub n_rows: usize,
    pub sample_size: usize,
    pub rounds: usize,
    pub groups: Vec<Group>,
    /// Empty for simple random samples.
    pub strata: Vec<Stratum>,
    /// For each group, the rows among which it may move. Empty or `None` for plain shuffles.
    pub neighbourhoods: Vec<Option<Arc<Neighbourhoods>>>,
    /// What one call of the predict function takes from the generator, in order.
    pub predict_draws: Vec<PredictDraw>,
    /// Whether the baseline predicts before it shuffles.
    pub predicts_first: bool,
    pub batching: Batching,
}

/// Where the random numbers come from.
pub enum Draws<'a> {
    /// One stream, consumed in DALEX's order.
    Sequential(&'a mut dyn Generator),
    /// A stream of its own for each round and group.
    Keyed(u64),
}

impl Draws<'_> {
    fn sample(&mut self, round: usize, name: &str, n: usize, size: usize) -> Vec<u32> {
        match self {
            Self::Sequential(generator) => sample(*generator, n, size),
            Self::Keyed(seed) => keyed::sample(&mut keyed::stream(*seed, round, name), n, size),
        }
    }

    fn replay(&mut self, draws: &[PredictDraw]) {
        if let Self::Sequential(generator) = self {
            draws.iter().for_each(|draw| draw.replay(*generator));
        }
    }
}

pub struct Plan {
    design: Design,
    all_rows: Option<Arc<[u32]>>,
    round: usize,
    step: usize,
    /// The frame and the rows of the round that the last batch left unfinished.
    unfinished: Option<(Arc<[u32]>, Round)>,
}

impl Plan {
    pub fn new(design: Design) -> Result<Self> {
        let strata_fit = design.strata.is_empty()
            || design.strata.iter().map(|stratum| stratum.size).sum::<usize>()
                == design.sample_size
                && design.strata.iter().all(|stratum| stratum.size <= stratum.rows.len());
        valid_if(
            (2..=design.n_rows).contains(&design.sample_size) && strata_fit,
            "a sample needs at least two rows, and no more than the data or a stratum has",
        )?;
        // When the rounds can touch only a small part of the data, each batch has its own frame.
        let touches_most = design.n_rows <= design.sample_size.saturating_mul(design.rounds);
        let all_rows = touches_most.then(|| (0..design.n_rows as u32).collect());
        Ok(Self { design, all_rows, round: 0, step: ROWS_STEP, unfinished: None })
    }

    pub fn is_finished(&self) -> bool {
        self.round == self.design.rounds
    }

    pub fn next_batch(&mut self, mut draws: Draws, cancel: &Cancel) -> Result<Option<Batch>> {
        if self.is_finished() {
            return Ok(None);
        }
        let (n_rounds, steps) = self.next_extent();
        let all_groups = steps.start.max(FIRST_GROUP_STEP) - FIRST_GROUP_STEP
            ..steps.end.max(FIRST_GROUP_STEP) - FIRST_GROUP_STEP;
        let n_active = self.design.groups[all_groups.clone()].iter().filter(|x| x.active).count();
        // A shuffle may have partners as well as donors, and takes a few more vectors to draw.
        let bytes = self.design.sample_size * (8 * n_rounds * (n_active + 2) + 64);
        memory::check_room(bytes)?;
        let (mut frame, mut resumed) = self.unfinished.take().unzip();
        let mut rounds = Vec::with_capacity(n_rounds);
        for index in self.round..self.round + n_rounds {
            let mut round = resumed.take().unwrap_or_else(|| self.open_round(index, &mut draws));
            if steps.contains(&BASELINE_STEP) {
                round.baseline = Some(self.shuffle_target(index, &mut draws));
            }
            let shuffles = self.shuffle_groups(&round, all_groups.clone(), &mut draws, cancel)?;
            (round.donors, round.residual_donors) = shuffles.into_iter().unzip();
            rounds.push(round);
        }
        let frame = frame.take().unwrap_or_else(|| self.frame_for(&mut rounds));
        self.step = steps.end % self.n_steps();
        if self.step == ROWS_STEP {
            self.round += n_rounds;
        } else {
            let (rows, members) = (rounds[0].rows.clone(), rounds[0].members.clone());
            let opening = Round::opening(rounds[0].index, rows, rounds[0].uses_all_rows);
            let rest = Round { members, opens: false, ..opening };
            self.unfinished = Some((frame.clone(), rest));
        }
        let done = self.round as f64 + self.step as f64 / self.n_steps() as f64;
        Ok(Some(Batch {
            frame,
            groups: all_groups.filter(|&group| self.design.groups[group].active).collect(),
            rounds,
            progress: done / self.design.rounds as f64,
        }))
    }

    fn n_steps(&self) -> usize {
        FIRST_GROUP_STEP + self.design.groups.len()
    }

    /// How many rounds, and which of their steps, the next batch holds.
    fn next_extent(&self) -> (usize, Range<usize>) {
        let Batching::Bounded { cells, rounds } = self.design.batching else {
            return (1, self.step..self.step + 1);
        };
        let capacity = (cells / self.design.sample_size).max(1);
        let active: Vec<usize> = (self.step.max(FIRST_GROUP_STEP)..self.n_steps())
            .filter(|step| self.design.groups[step - FIRST_GROUP_STEP].active)
            .collect();
        // Equal parts avoid a last batch that is too small to share any work.
        let equal_part = |total: usize, most: usize| total.div_ceil(total.div_ceil(most));
        if active.len() > capacity {
            return (1, self.step..active[equal_part(active.len(), capacity)]);
        }
        let whole_rounds = match self.step {
            ROWS_STEP => (capacity / (active.len() + 1)).min(rounds).max(1),
            _ => 1,
        };
        (equal_part(self.design.rounds - self.round, whole_rounds), self.step..self.n_steps())
    }

    fn open_round(&self, index: usize, draws: &mut Draws) -> Round {
        let Design { n_rows, sample_size, ref strata, .. } = self.design;
        let rows: Arc<[u32]> = match &self.all_rows {
            Some(all_rows) if sample_size == n_rows => all_rows.clone(),
            _ if strata.is_empty() => draws.sample(index, "rows", n_rows, sample_size).into(),
            _ => (strata.iter().enumerate())
                .flat_map(|(at, Stratum { rows, size })| {
                    let picks = draws.sample(index, &format!("rows {at}"), rows.len(), *size);
                    picks.into_iter().map(|pick| rows[pick as usize])
                })
                .collect(),
        };
        draws.replay(&self.design.predict_draws);
        Round::opening(index, rows, sample_size == n_rows)
    }

    fn shuffle_target(&self, round: usize, draws: &mut Draws) -> Vec<u32> {
        let Design { sample_size, ref predict_draws, predicts_first, .. } = self.design;
        if predicts_first {
            draws.replay(predict_draws);
        }
        let shuffle = draws.sample(round, "target", sample_size, sample_size);
        if !predicts_first {
            draws.replay(predict_draws);
        }
        shuffle
    }

    fn shuffle_groups(
        &self,
        round: &Round,
        groups: Range<usize>,
        draws: &mut Draws,
        cancel: &Cancel,
    ) -> Result<Vec<Shuffle>> {
        let Design { sample_size, ref predict_draws, .. } = self.design;
        let is_active = |&group: &usize| self.design.groups[group].active;
        let restrict = |group: usize, shuffle: Vec<u32>| match self.design.neighbourhoods.get(group)
        {
            Some(Some(neighbourhoods)) => neighbourhoods.restrict(&round.rows, shuffle),
            _ => (shuffle, None),
        };
        let draw = |group: usize, draws: &mut Draws| {
            let name = format!("group {}", self.design.groups[group].key);
            let shuffle = draws.sample(round.index, &name, sample_size, sample_size);
            cancel.check().map(|()| restrict(group, shuffle))
        };
        // Outside a pool, parallel iterators would start rayon's global pool, which hangs in forks.
        let in_pool = rayon::current_thread_index().is_some();
        if let (&mut Draws::Keyed(seed), true) = (&mut *draws, in_pool) {
            let active = groups.into_par_iter().filter(is_active);
            return active.map(|group| draw(group, &mut Draws::Keyed(seed))).collect();
        }
        let mut donors = vec![];
        let mut discarded = vec![0; sample_size];
        for group in groups {
            if is_active(&group) {
                donors.push(draw(group, draws)?);
            } else if let Draws::Sequential(generator) = draws {
                cancel.check()?;
                generator.shrinking_indices(sample_size as u32, &mut discarded);
            }
            draws.replay(predict_draws);
        }
        Ok(donors)
    }

    /// The rows that `rounds` use. Their members become indices into it.
    fn frame_for(&self, rounds: &mut [Round]) -> Arc<[u32]> {
        if let Some(all_rows) = &self.all_rows {
            return all_rows.clone();
        }
        let mut frame: Vec<u32> =
            rounds.iter().flat_map(|round| round.rows.iter().copied()).collect();
        frame.sort_unstable();
        frame.dedup();
        for round in rounds {
            let place = |row: &u32| frame.partition_point(|other| other < row) as u32;
            round.members = round.rows.iter().map(place).collect();
        }
        frame.into()
    }
}
