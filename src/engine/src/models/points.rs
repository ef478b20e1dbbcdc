//! What the models share that compare a row with stored points.
//!
//! A batch is answered row by row, so that a row's own comparisons serve all its groups and rounds.

use std::sync::Arc;

use rayon::prelude::*;

use super::link::Response;
use super::predictor::{Answers, Classes, Predictor};
use super::Model;
use crate::data::{order_key, Table};
use crate::plan::Batch;
use crate::{Cancel, Result};

/// Several rounds, so that a row comes up often.
pub(super) const BATCH_ROWS: usize = 8192;

const CELLS_PER_TASK: usize = 1024;
const MAX_ROWS_PER_TASK: usize = 128;

/// A group with few values repeats its first variants. Looking further would cost more.
const VARIANTS_SEARCHED: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Change {
    pub feature: usize,
    pub value: f64,
}

/// Versions of one row, each given by its changes in the order of the features.
#[derive(Default)]
pub(super) struct Variants {
    changes: Vec<Change>,
    ends: Vec<usize>,
}

impl Variants {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, at: usize) -> &[Change] {
        &self.changes[at.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[at]]
    }

    /// Leaves only the row as it is.
    fn reset(&mut self) {
        self.changes.clear();
        self.ends.clear();
        self.ends.push(0);
    }

    /// The number of a variant, which is new unless it is the row itself or is found from `first`.
    fn add(&mut self, changes: impl Iterator<Item = Change>, first: usize) -> usize {
        let start = self.changes.len();
        self.changes.extend(changes);
        let mut searched = std::iter::once(0).chain((first..self.len()).take(VARIANTS_SEARCHED));
        if let Some(known) = searched.find(|&at| self.get(at) == &self.changes[start..]) {
            self.changes.truncate(start);
            return known;
        }
        self.ends.push(self.changes.len());
        self.len() - 1
    }
}

pub(super) trait PointModel: Model {
    type Scratch: Default;

    /// A feature's value on the scale of the points.
    fn rescale(&self, _feature: usize, value: f64) -> f64 {
        value
    }

    /// Appends the outputs of each variant. Their bits must depend only on its values, and not on
    /// the row that it was made from, or ties between predictions would be lost.
    fn score(
        &self,
        row: &[f64],
        variants: &Variants,
        scratch: &mut Self::Scratch,
        out: &mut Vec<f64>,
    );
}

/// Rescaled features, row by row.
struct Rows {
    values: Vec<f64>,
    width: usize,
}

impl Rows {
    fn new(model: &impl PointModel, features: &Table) -> Self {
        let width = features.columns().len();
        let mut values = vec![0.0; features.n_rows() * width];
        values.par_chunks_mut(width).enumerate().with_min_len(1024).for_each(|(row, values)| {
            for (feature, value) in values.iter_mut().enumerate() {
                *value = model.rescale(feature, features.get(row, feature));
            }
        });
        Self { values, width }
    }

    fn get(&self, row: u32) -> &[f64] {
        &self.values[row as usize * self.width..][..self.width]
    }
}

/// Implements [`Model::predict`].
pub(super) fn predict(
    model: &impl PointModel,
    response: &Response,
    features: &Table,
    cancel: &Cancel,
) -> Result<Vec<f64>> {
    let (batch, mut values) = (Batch::unpermuted(features.n_rows()), vec![]);
    if features.n_rows() > 0 {
        let rows = Rows::new(model, features);
        answer(model, response, &rows, &[], &batch, cancel)?.fill(0, None, &mut values);
    }
    Ok(values)
}

/// Implements [`Model::bind`].
pub(super) fn bind<M: PointModel>(
    model: Arc<M>,
    response: Response,
    features: &Table,
    groups: Vec<Vec<usize>>,
) -> Box<dyn Predictor> {
    Box::new(PointPredictor { rows: Rows::new(model.as_ref(), features), model, response, groups })
}

struct PointPredictor<M> {
    model: Arc<M>,
    response: Response,
    rows: Rows,
    groups: Vec<Vec<usize>>,
}

impl<M: PointModel> Predictor for PointPredictor<M> {
    fn answer<'a>(&'a self, batch: &'a Batch, cancel: &Cancel) -> Result<Box<dyn Answers + 'a>> {
        let Self { model, response, rows, groups } = self;
        Ok(Box::new(answer(model.as_ref(), response, rows, groups, batch, cancel)?))
    }

    fn donors(&self, group: usize) -> Classes {
        Classes::by_key::<Vec<u64>>(self.rows.values.len() / self.rows.width, |row| {
            let values = self.rows.get(row as u32);
            self.groups[group].iter().map(|&feature| order_key(values[feature])).collect()
        })
    }
}

fn answer<'a, M: PointModel>(
    model: &M,
    response: &'a Response,
    rows: &Rows,
    groups: &[Vec<usize>],
    batch: &Batch,
    cancel: &Cancel,
) -> Result<SortedAnswers<'a>> {
    let (sample_size, n_outputs) = (batch.sample_size(), model.n_outputs());
    let sources = |shuffle: Option<usize>| {
        let mut rows = vec![];
        batch.sources(shuffle, 0..batch.rounds.len() * sample_size, &mut rows);
        rows
    };
    let donors: Vec<_> = (0..batch.groups.len()).map(|shuffle| sources(Some(shuffle))).collect();
    let mut sorted: Vec<(u32, u32)> = sources(None).into_iter().zip(0..).collect();
    sorted.sort_unstable();
    let n_cells = donors.len() + 1;
    let per_task = (CELLS_PER_TASK / n_cells).clamp(1, MAX_ROWS_PER_TASK);
    let mut values = vec![0.0; sorted.len() * n_cells * n_outputs];
    let tasks =
        sorted.par_chunks(per_task).zip(values.par_chunks_mut(per_task * n_cells * n_outputs));
    let buffers = || (Variants::default(), M::Scratch::default(), vec![], vec![]);
    tasks.try_for_each_init(buffers, |(variants, scratch, of_cell, scores), (task, values)| {
        let mut cells = values.chunks_exact_mut(n_outputs);
        for visits in task.chunk_by(|a, b| a.0 == b.0) {
            cancel.check()?;
            let row = rows.get(visits[0].0);
            variants.reset();
            of_cell.clear();
            of_cell.resize(visits.len() * n_cells, 0);
            for (shuffle, (donors, &group)) in donors.iter().zip(&batch.groups).enumerate() {
                let first = variants.len();
                for (visit, &(_, position)) in visits.iter().enumerate() {
                    let donor = rows.get(donors[position as usize]);
                    let changes = (groups[group].iter())
                        .map(|&feature| Change { feature, value: donor[feature] })
                        .filter(|change| change.value != row[change.feature]);
                    of_cell[visit * n_cells + shuffle + 1] = variants.add(changes, first);
                }
            }
            scores.clear();
            model.score(row, variants, scratch, scores);
            for (&variant, cell) in of_cell.iter().zip(&mut cells) {
                cell.copy_from_slice(&scores[variant * n_outputs..][..n_outputs]);
            }
        }
        Ok(())
    })?;
    let mut places = vec![0; sorted.len()];
    (0..).zip(sorted).for_each(|(place, (_, position))| places[position as usize] = place);
    Ok(SortedAnswers { response, values, places, n_cells, sample_size })
}

struct SortedAnswers<'a> {
    response: &'a Response,
    /// At each place, the outputs for the row as given and then for each shuffle.
    values: Vec<f64>,
    /// The place of each position, through all rounds.
    places: Vec<u32>,
    n_cells: usize,
    sample_size: usize,
}

impl Answers for SortedAnswers<'_> {
    fn width(&self) -> usize {
        self.response.width()
    }

    fn fill(&self, round: usize, shuffle: Option<usize>, out: &mut Vec<f64>) {
        let (cell, n_outputs) = (shuffle.map_or(0, |at| at + 1), self.response.n_outputs());
        out.clear();
        for &place in &self.places[round * self.sample_size..][..self.sample_size] {
            let start = (place as usize * self.n_cells + cell) * n_outputs;
            out.extend(self.values[start..start + n_outputs].iter().copied());
        }
        self.response.apply(out);
    }
}
