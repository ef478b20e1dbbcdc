//! LIME: a sparse linear model of the predictions around one row.
//!
//! Neighbours take their values from rows of the data, so every value is one that the model can
//! meet. Their predictions give a shortlist of variables. Each of those is then put on trial: some
//! neighbours are predicted again with only that variable restored.

mod fit;
mod neighbourhood;
mod variable;

use rayon::prelude::*;

use crate::data::Table;
use crate::{Cancel, Result};
use fit::Trial;
pub use neighbourhood::{Compressed, Neighbourhood, Question};
use variable::{Steps, Variable};

pub struct Lime {
    /// `None` for a column that never moves.
    variables: Vec<Option<Variable>>,
    steps: Steps,
    seed: u64,
}

/// How a column is treated.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Number,
    Level,
    Constant,
}

/// A variable on a row's shortlist.
pub struct Candidate {
    /// Its index among the neighbourhood's moves.
    at: usize,
    trials: Vec<Trial>,
    percentiles: Vec<(u32, f64)>,
}

pub struct Term {
    pub column: usize,
    /// The change for one unit more, or for having the row's level and not another.
    pub weight: f64,
    /// The change for the variable's spread.
    pub effect: f64,
    /// The row's prediction, less its mean with this variable at each of its percentiles.
    pub contribution: f64,
}

/// A local linear model.
pub struct LocalFit {
    /// The largest effect first.
    pub terms: Vec<Term>,
    /// The local model's value at the row.
    pub intercept: f64,
    pub r_squared: f64,
}

impl Lime {
    /// The first `n_donors` rows of `table` are the data, and the others are the rows to explain.
    pub fn new(
        table: &Table,
        roles: &[Role],
        n_donors: usize,
        bandwidth: f64,
        seed: u64,
        cancel: &Cancel,
    ) -> Result<Self> {
        let variable = |(column, &role)| {
            let new = || Variable::new(column, n_donors, role == Role::Level);
            cancel.check().map(|()| (role != Role::Constant).then(new))
        };
        let variables =
            table.columns().par_iter().zip(roles).map(variable).collect::<Result<_>>()?;
        Ok(Self { variables, steps: Steps::new(bandwidth), seed })
    }

    pub fn around(&self, table: &Table, row: usize) -> Neighbourhood {
        let moves = |(column, variable): (usize, &Option<Variable>)| {
            variable.as_ref()?.moves(column, table.get(row, column), row as u32, &self.steps)
        };
        let moves = self.variables.iter().enumerate().filter_map(moves).collect();
        Neighbourhood { row: row as u32, moves, seed: self.seed }
    }

    /// Up to `size` variables that seem to matter, given the neighbours' predictions.
    pub fn candidates(
        &self,
        table: &Table,
        around: &Neighbourhood,
        predictions: &[f64],
        size: usize,
        cancel: &Cancel,
    ) -> Result<Vec<Candidate>> {
        let candidate = |at: usize| {
            let moves = &around.moves[at];
            let own = table.get(around.row as usize, moves.column);
            let percentiles = self.variables[moves.column].as_ref()?.percentiles(own);
            Some(Candidate { at, trials: around.trials(moves, predictions.len()), percentiles })
        };
        Ok(around.shortlist(predictions, size, cancel)?.into_iter().filter_map(candidate).collect())
    }
}

impl Neighbourhood {
    /// For each candidate in turn, its trials and then its percentiles.
    pub fn questions(&self, candidates: &[Candidate]) -> Vec<Question> {
        let mut questions = vec![];
        for candidate in candidates {
            let column = self.moves[candidate.at].column;
            let ask = |neighbour, source| Question { neighbour, change: Some((column, source)) };
            questions.extend(candidate.trials.iter().map(|at| ask(Some(at.neighbour), self.row)));
            questions.extend(candidate.percentiles.iter().map(|entry| ask(None, entry.0)));
        }
        questions
    }

    /// Up to `most` candidates that pass their trials. `answers` are to `questions()`, and `own`
    /// is the row's prediction.
    pub fn fit(
        &self,
        candidates: &[Candidate],
        predictions: &[f64],
        answers: &[f64],
        own: f64,
        most: usize,
    ) -> LocalFit {
        let mut answers = answers.iter().copied();
        let measure = |candidate: &Candidate| {
            let moves = &self.moves[candidate.at];
            let restored: Vec<f64> = answers.by_ref().take(candidate.trials.len()).collect();
            let shares = candidate.percentiles.iter().map(|entry| entry.1);
            let contribution =
                shares.zip(answers.by_ref()).map(|(share, at)| share * (own - at)).sum();
            let slope = fit::slope(moves, &candidate.trials, predictions, &restored)?;
            let (weight, effect) = (slope / moves.unit, slope * moves.spread);
            Some((Term { column: moves.column, weight, effect, contribution }, (moves, slope)))
        };
        let mut passed: Vec<_> = candidates.iter().filter_map(measure).collect();
        let strength = |term: &Term| term.effect.abs().max(term.contribution.abs());
        passed.sort_by(|a, b| strength(&b.0).total_cmp(&strength(&a.0)));
        passed.truncate(most);
        passed.sort_by(|a, b| b.0.effect.abs().total_cmp(&a.0.effect.abs()));
        let (terms, slopes): (Vec<_>, Vec<_>) = passed.into_iter().unzip();
        let (intercept, r_squared) = self.assess(predictions, &slopes);
        LocalFit { terms, intercept, r_squared }
    }
}
