//! The predictor that any model has: it builds the mixed rows and predicts them in full.

use rayon::prelude::*;

use super::link::Response;
use super::predictor::{Answers, Classes, Predictor};
use crate::data::{Stored, Table};
use crate::plan::Batch;
use crate::{Cancel, Result};

/// Bounds the mixed rows that one thread holds.
const ROWS_PER_TASK: usize = 1024;

pub(super) struct FromScratch<F> {
    predict: F,
    response: Response,
    n_rows: usize,
    columns: Vec<Stored<f64>>,
    groups: Vec<Vec<usize>>,
}

impl<F: Fn(&Response, &Table, &Cancel) -> Result<Vec<f64>> + Send + Sync> FromScratch<F> {
    pub fn new(predict: F, response: Response, features: &Table, groups: Vec<Vec<usize>>) -> Self {
        let columns = features.columns().iter().map(|column| column.map(|value| value)).collect();
        Self { predict, response, n_rows: features.n_rows(), columns, groups }
    }

    /// Predicts the rows `own` with the features `moved` taken from `donors`.
    fn predict_mixed(
        &self,
        moved: &[usize],
        own: &[u32],
        donors: &[u32],
        cancel: &Cancel,
    ) -> Result<Vec<f64>> {
        cancel.check()?;
        let [own, donors] =
            [own, donors].map(|rows| rows.iter().map(|&row| row as usize).collect::<Vec<_>>());
        let mix = |(feature, column): (usize, &Stored<f64>)| {
            column.column().take(if moved.binary_search(&feature).is_ok() { &donors } else { &own })
        };
        let columns: Vec<_> = self.columns.iter().enumerate().map(mix).collect();
        let table = Table::new(own.len(), columns.iter().map(Stored::column).collect())?;
        (self.predict)(&self.response, &table, cancel)
    }
}

impl<F: Fn(&Response, &Table, &Cancel) -> Result<Vec<f64>> + Send + Sync> Predictor
    for FromScratch<F>
{
    fn answer<'a>(&'a self, batch: &'a Batch, cancel: &Cancel) -> Result<Box<dyn Answers + 'a>> {
        let sources = |shuffle: Option<usize>| {
            let mut rows = vec![];
            batch.sources(shuffle, 0..batch.rounds.len() * batch.sample_size(), &mut rows);
            rows
        };
        let own = sources(None);
        let predict = |shuffle: Option<usize>| {
            let moved = shuffle.map_or(&[][..], |shuffle| &self.groups[batch.groups[shuffle]]);
            let parts: Vec<Vec<f64>> = (own.par_chunks(ROWS_PER_TASK))
                .zip(sources(shuffle).par_chunks(ROWS_PER_TASK))
                .map(|(own, donors)| self.predict_mixed(moved, own, donors, cancel))
                .collect::<Result<_>>()?;
            Ok(parts.concat())
        };
        let values = (0..=batch.groups.len()).into_par_iter().map(|at| predict(at.checked_sub(1)));
        Ok(Box::new(StoredAnswers {
            values: values.collect::<Result<_>>()?,
            width: self.response.width(),
            sample_size: batch.sample_size(),
        }))
    }

    fn donors(&self, group: usize) -> Classes {
        Classes::by_values(self.n_rows, &self.columns, &self.groups[group])
    }
}

struct StoredAnswers {
    /// For the rows as given and then for each shuffle, through all rounds.
    values: Vec<Vec<f64>>,
    width: usize,
    sample_size: usize,
}

impl Answers for StoredAnswers {
    fn width(&self) -> usize {
        self.width
    }

    fn fill(&self, round: usize, shuffle: Option<usize>, out: &mut Vec<f64>) {
        let values = &self.values[shuffle.map_or(0, |shuffle| shuffle + 1)];
        let per_round = self.sample_size * self.width;
        values[round * per_round..][..per_round].clone_into(out);
    }
}
