//! For a model that only its caller can evaluate: the rows that it must be asked about.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::data::{Column, Table};
use crate::error::valid_if;
use crate::loss::Predicted;
use crate::plan::Batch;
use crate::predictor::{Answers, Classes};
use crate::Result;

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
    /// By slot (the unpermuted one first), round and position: an index into `asked`.
    answer_of: Vec<u32>,
    n_rounds: usize,
    sample_size: usize,
}

impl Questions {
    /// One question for every cell of the batch, for a model whose rows affect each other.
    pub fn every(batch: &Batch) -> Self {
        Self::collect(batch, |_, next| next)
    }

    /// One question for each distinct row. `groups` lists each group's columns of `frame`.
    pub fn distinct(batch: &Batch, frame: &Table, groups: &[Vec<usize>]) -> Self {
        let all_columns: Vec<usize> = (0..frame.columns().len()).collect();
        let whole = (all_columns
            .par_chunks(all_columns.len().div_ceil(rayon::current_num_threads()).max(1)))
        .map(|columns| fingerprints(frame, columns))
        .reduce(
            || vec![0; frame.n_rows()],
            |a, b| a.iter().zip(b).map(|(a, b)| a.wrapping_add(b)).collect(),
        );
        let (mut given, mut permuted) = (FxHashMap::default(), FxHashMap::default());
        let (mut current, mut moved) = (None, vec![]);
        let find = |Question { group, row, donor }: Question, next: u32| {
            let Some(group) = group else {
                return *given.entry(whole[row as usize]).or_insert(next);
            };
            // A table for each group stays in cache, and misses only the rare twins across groups.
            if current.replace(group) != Some(group) {
                moved = fingerprints(frame, &groups[group as usize]);
                permuted.clear();
            }
            let key = whole[row as usize]
                .wrapping_sub(moved[row as usize])
                .wrapping_add(moved[donor as usize]);
            given.get(&key).copied().unwrap_or_else(|| *permuted.entry(key).or_insert(next))
        };
        Self::collect(batch, find)
    }

    /// `find` gives the index of a question's answer: an earlier one, or the `next` free one.
    fn collect(batch: &Batch, mut find: impl FnMut(Question, u32) -> u32) -> Self {
        let (mut asked, mut answer_of) = (vec![], vec![]);
        let (every_position, mut rows, mut donors) =
            (0..batch.rounds.len() * batch.sample_size(), vec![], vec![]);
        batch.sources(None, every_position.clone(), &mut rows);
        for slot in std::iter::once(None).chain((0..batch.groups.len()).map(Some)) {
            batch.sources(slot, every_position.clone(), &mut donors);
            for (&row, &donor) in rows.iter().zip(&donors) {
                let question =
                    Question { group: slot.map(|slot| batch.groups[slot] as u32), row, donor };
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
            "some questions have no answer",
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

    fn fill(&self, round: usize, slot: Option<usize>, out: &mut Vec<f64>) {
        let Questions { answer_of, n_rounds, sample_size, .. } = self.questions;
        let Predicted { values, width } = self.predicted;
        let first = (slot.map_or(0, |slot| slot + 1) * n_rounds + round) * sample_size;
        out.clear();
        out.extend(
            answer_of[first..][..*sample_size]
                .iter()
                .flat_map(|&answer| &values[answer as usize * width..][..width]),
        );
    }
}
