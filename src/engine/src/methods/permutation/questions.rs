//! For a model that only R can evaluate: the rows that it must be asked about.

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::data::{Column, Table};
use crate::error::valid_if;
use crate::loss::Predicted;
use crate::models::predictor::{Answers, Classes};
use crate::plan::Batch;
use crate::Result;

const UNASKED: u32 = u32::MAX;
const SAMPLE: usize = 4096;

/// A row's fingerprint is the sum of its cells' 128-bit hashes, so replacing some columns takes a
/// subtraction and an addition. The absent cells of a sparse column add nothing.
fn fingerprints(table: &Table, columns: &[usize]) -> Vec<u128> {
    let mut sums = vec![0u128; table.n_rows()];
    for &column in columns {
        let mut add = |row: usize, value: f64| {
            sums[row] =
                sums[row].wrapping_add(xxh3_128_with_seed(&value.to_le_bytes(), column as u64));
        };
        match table.columns()[column] {
            Column::Sparse { rows, values, .. } => {
                rows.iter().zip(values).for_each(|(&row, &value)| add(row as usize, value));
            }
            dense => (0..table.n_rows()).for_each(|row| add(row, dense.get(row))),
        }
    }
    sums
}

/// Rows that agree in `columns`.
pub fn classes(table: &Table, columns: &[usize]) -> Classes {
    let fingerprints = fingerprints(table, columns);
    Classes::by_key(table.n_rows(), |row| fingerprints[row])
}

/// Whether values repeat so often that a search for equal rows is worth its time. In a small frame,
/// even distinct values meet the same row again.
fn has_repeats(fingerprints: &[u128]) -> bool {
    let sample: FxHashSet<&u128> =
        fingerprints.iter().step_by(fingerprints.len().div_ceil(SAMPLE)).collect();
    sample.len() < SAMPLE / 2
}

/// Which rows of a frame are equal.
pub struct EqualRows {
    fingerprints: Vec<u128>,
    /// The first row with each fingerprint.
    rows: FxHashMap<u128, u32>,
    /// For each row, the first that equals it.
    first: Vec<u32>,
}

impl EqualRows {
    pub fn new(frame: &Table) -> Self {
        let fingerprints = fingerprints(frame, &(0..frame.columns().len()).collect::<Vec<_>>());
        let mut rows = FxHashMap::with_capacity_and_hasher(frame.n_rows(), FxBuildHasher);
        let first = fingerprints
            .iter()
            .zip(0..)
            .map(|(&key, row)| *rows.entry(key).or_insert(row))
            .collect();
        Self { fingerprints, rows, first }
    }
}

/// Frame row `row`, with the columns of `group` taken from frame row `donor`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Question {
    pub group: Option<u32>,
    pub row: u32,
    pub donor: u32,
}

pub struct Questions {
    /// The rows as given come first, then each group's questions in turn.
    pub asked: Vec<Question>,
    /// By shuffle (the unpermuted one first), round and position: an index into `asked`.
    answer_of: Vec<u32>,
    n_rounds: usize,
    sample_size: usize,
}

impl Questions {
    /// One question for every cell of the batch, for a model whose rows affect each other.
    pub fn every(batch: &Batch) -> Self {
        Self::collect(batch, |_, next| next)
    }

    /// The predictions for [`Questions::every`], in its order.
    pub fn answer_every(batch: &Batch, answers: &dyn Answers) -> Vec<f64> {
        let (n_rounds, size) = (batch.rounds.len(), batch.sample_size() * answers.width());
        let mut values = vec![0.0; (batch.groups.len() + 1) * n_rounds * size];
        values.par_chunks_mut(size).enumerate().for_each_init(Vec::new, |found, (at, part)| {
            answers.fill(at % n_rounds, (at / n_rounds).checked_sub(1), found);
            part.copy_from_slice(found);
        });
        values
    }

    /// One question for each distinct row. `groups` lists each group's columns of `frame`.
    pub fn distinct(
        batch: &Batch,
        frame: &Table,
        equal_rows: &EqualRows,
        groups: &[Vec<usize>],
    ) -> Self {
        let mut own_answers = vec![UNASKED; frame.n_rows()];
        let (mut current, mut moved, mut repeats) = (None, vec![], false);
        let mut permuted = FxHashMap::default();
        let find = |Question { group, row, donor }: Question, next: u32| {
            let own_answer = &mut own_answers[equal_rows.first[row as usize] as usize];
            let Some(group) = group else {
                *own_answer = next.min(*own_answer);
                return *own_answer;
            };
            // A table for each group stays in cache, and rows are rarely equal across groups.
            if current.replace(group) != Some(group) {
                moved = fingerprints(frame, &groups[group as usize]);
                repeats = has_repeats(&moved);
                permuted.clear();
            }
            let change = moved[donor as usize].wrapping_sub(moved[row as usize]);
            if change == 0 || !repeats {
                return if change == 0 { *own_answer } else { next };
            }
            let key = equal_rows.fingerprints[row as usize].wrapping_add(change);
            let as_given = equal_rows
                .rows
                .get(&key)
                .map(|&equal| own_answers[equal as usize])
                .filter(|&answer| answer != UNASKED);
            as_given.unwrap_or_else(|| *permuted.entry(key).or_insert(next))
        };
        Self::collect(batch, find)
    }

    /// `find` gives the index of a question's answer: an earlier one, or the `next` free one.
    fn collect(batch: &Batch, mut find: impl FnMut(Question, u32) -> u32) -> Self {
        let (mut asked, mut answer_of) = (vec![], vec![]);
        let (every_position, mut rows, mut donors) =
            (0..batch.rounds.len() * batch.sample_size(), vec![], vec![]);
        batch.sources(None, every_position.clone(), &mut rows);
        for shuffle in std::iter::once(None).chain((0..batch.groups.len()).map(Some)) {
            batch.sources(shuffle, every_position.clone(), &mut donors);
            for (&row, &donor) in rows.iter().zip(&donors) {
                let question = Question {
                    group: shuffle.map(|shuffle| batch.groups[shuffle] as u32),
                    row,
                    donor,
                };
                let answer = find(question, asked.len() as u32);
                if answer as usize == asked.len() {
                    asked.push(question);
                }
                answer_of.push(answer);
            }
        }
        Self { asked, answer_of, n_rounds: batch.rounds.len(), sample_size: batch.sample_size() }
    }

    /// `predicted` has one row for each question asked.
    pub fn answered<'a>(&'a self, predicted: Predicted<'a>) -> Result<impl Answers + 'a> {
        valid_if(
            predicted.values.len() == self.asked.len() * predicted.width,
            "the number of predictions is not the number of rows that were to be predicted",
        )?;
        Ok(Answered { questions: self, predicted })
    }
}

struct Answered<'a> {
    questions: &'a Questions,
    predicted: Predicted<'a>,
}

impl Answers for Answered<'_> {
    fn width(&self) -> usize {
        self.predicted.width
    }

    fn fill(&self, round: usize, shuffle: Option<usize>, out: &mut Vec<f64>) {
        let Questions { answer_of, n_rounds, sample_size, .. } = self.questions;
        let Predicted { values, width } = self.predicted;
        let first = (shuffle.map_or(0, |shuffle| shuffle + 1) * n_rounds + round) * sample_size;
        out.clear();
        out.extend(
            answer_of[first..][..*sample_size]
                .iter()
                .flat_map(|&answer| &values[answer as usize * width..][..width]),
        );
    }
}
