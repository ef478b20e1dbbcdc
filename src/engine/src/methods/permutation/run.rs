//! One permutation run: a plan, its random numbers and a scoreboard.

use crate::methods::permutation::scoreboard::Scoreboard;
use crate::models::predictor::Answers;
use crate::plan::{Batch, Draws, Generator, Plan, Twister};
use crate::{Cancel, Error, Result};

/// Where a run's random numbers come from.
pub enum Source {
    /// A copy of R's default generator.
    Twister(Box<Twister>),
    Keyed(u64),
    /// The generator passed to [`Run::advance`], which cannot leave its thread.
    External,
}

impl Source {
    fn draws(&mut self) -> Option<Draws<'_>> {
        match self {
            Self::Twister(twister) => Some(Draws::Sequential(twister.as_mut())),
            Self::Keyed(seed) => Some(Draws::Keyed(*seed)),
            Self::External => None,
        }
    }
}

pub struct Run {
    plan: Plan,
    source: Source,
    scoreboard: Scoreboard,
    current: Option<Batch>,
    /// The batch after `current`, if it was drawn while that was scored.
    prefetched: Option<Batch>,
}

impl Run {
    pub fn new(plan: Plan, source: Source, scoreboard: Scoreboard) -> Self {
        Self { plan, source, scoreboard, current: None, prefetched: None }
    }

    /// Moves to the next batch. Returns false once there is none.
    pub fn advance(
        &mut self,
        generator: Option<&mut dyn Generator>,
        cancel: &Cancel,
    ) -> Result<bool> {
        self.current = self.prefetched.take();
        if self.current.is_none() {
            let draws = self
                .source
                .draws()
                .or(generator.map(|generator| Draws::Sequential(&mut *generator)));
            let draws = draws.ok_or_else(|| {
                Error::Invalid("the permutations need a seed or R's random number generator".into())
            })?;
            self.current = self.plan.next_batch(draws, cancel)?;
        }
        Ok(self.current.is_some())
    }

    /// Whether [`Run::advance`] has nothing to draw.
    pub fn is_drawn(&self) -> bool {
        self.prefetched.is_some() || self.plan.is_finished()
    }

    pub fn batch(&self) -> Result<&Batch> {
        self.current.as_ref().ok_or_else(no_batch)
    }

    /// Gives the current batch and the scoreboard to `score`, and draws the next batch meanwhile.
    pub fn score<T: Send>(
        &mut self,
        cancel: &Cancel,
        score: impl FnOnce(&Batch, &mut Scoreboard) -> Result<T> + Send,
    ) -> Result<T> {
        let Self { plan, source, scoreboard, current, prefetched } = self;
        let batch = current.as_ref().ok_or_else(no_batch)?;
        let (drawn, scored) = rayon::join(
            || {
                source
                    .draws()
                    .filter(|_| prefetched.is_none())
                    .map(|draws| plan.next_batch(draws, cancel))
            },
            || score(batch, scoreboard),
        );
        if let Some(drawn) = drawn {
            *prefetched = drawn?;
        }
        scored
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn scoreboard(&self) -> &Scoreboard {
        &self.scoreboard
    }
}

fn no_batch() -> Error {
    Error::Invalid("no permutations have been drawn to be scored".into())
}

/// Every prediction of a batch, for losses outside the engine: for each round, those of the
/// rows as given and then those for each group. Only the latter may be missing.
pub fn all_predictions(batch: &Batch, answers: &dyn Answers) -> Result<Vec<Vec<f64>>> {
    let shuffles = || std::iter::once(None).chain((0..batch.groups.len()).map(Some));
    let predict = |round: usize, shuffle: Option<usize>| {
        let mut values = vec![];
        answers.fill(round, shuffle, &mut values);
        if shuffle.is_none() {
            crate::loss::check_present(&values, None)?;
        }
        Ok(values)
    };
    (0..batch.rounds.len())
        .flat_map(|round| shuffles().map(move |shuffle| predict(round, shuffle)))
        .collect()
}
