//! The neighbours of one row. They are never stored: a hash gives each one's choice among a
//! variable's equally likely values.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::variable::{Moves, CHOICES};
use crate::data::{Column, Table};

/// The neighbours whose choices come from one hash.
const BLOCK: usize = 16;

pub struct Neighbourhood {
    pub row: u32,
    /// By ascending column.
    pub moves: Vec<Moves>,
    pub seed: u64,
}

/// A row to predict: a neighbour or else the row itself, perhaps with one value from elsewhere.
#[derive(Clone, Copy)]
pub struct Question {
    pub neighbour: Option<usize>,
    /// A column, and the row that it comes from.
    pub change: Option<(usize, u32)>,
}

/// A sparse matrix, compressed by columns.
#[derive(Default)]
pub struct Compressed {
    pub rows: Vec<i32>,
    pub starts: Vec<i32>,
    pub values: Vec<f64>,
}

impl Neighbourhood {
    /// Neighbours come in opposite pairs, in which curvature and interactions cancel. Every row
    /// gets the same choices, so its result does not depend on the others explained with it.
    fn block(&self, column: usize, block: usize) -> [u8; BLOCK] {
        let key = (column as u128) << 64 | block as u128;
        let bytes = xxh3_64_with_seed(&key.to_le_bytes(), self.seed).to_le_bytes();
        std::array::from_fn(|at| (bytes[at / 2] ^ if at % 2 == 0 { 0 } else { !0 }) % CHOICES as u8)
    }

    /// Calls `visit` with each of some first neighbours and its choice.
    pub fn each_choice(&self, column: usize, count: usize, mut visit: impl FnMut(usize, usize)) {
        for first in (0..count).step_by(BLOCK) {
            let neighbours = first..count.min(first + BLOCK);
            for (neighbour, choice) in neighbours.zip(self.block(column, first / BLOCK)) {
                visit(neighbour, usize::from(choice));
            }
        }
    }

    /// For each question, the row that gives it this variable.
    pub fn sources<'a>(
        &'a self,
        moves: &'a Moves,
        questions: &'a [Question],
    ) -> impl ExactSizeIterator<Item = u32> + 'a {
        let mut last = (usize::MAX, [0; BLOCK]);
        questions.iter().map(move |question| match (question.change, question.neighbour) {
            (Some((column, source)), _) if column == moves.column => source,
            (_, None) => self.row,
            (_, Some(neighbour)) => {
                if last.0 != neighbour / BLOCK {
                    last = (neighbour / BLOCK, self.block(moves.column, neighbour / BLOCK));
                }
                moves.sources[usize::from(last.1[neighbour % BLOCK])]
            }
        })
    }

    /// The values that a neighbour stores on average, if the table is sparse.
    pub fn stored_values(&self, table: &Table) -> f64 {
        let own = table.columns().iter().filter_map(|column| stored(column, self.row)).count();
        let moved = |moves: &Moves| moves.changes.iter().filter(|&&change| change != 0.0).count();
        own as f64 + self.moves.iter().map(moved).sum::<usize>() as f64 / CHOICES as f64
    }

    /// The questions as rows of a sparse table.
    pub fn compressed(&self, table: &Table, questions: &[Question]) -> Compressed {
        let mut found = Compressed { starts: vec![0], ..Compressed::default() };
        let mut moving = self.moves.iter().peekable();
        for (at, column) in table.columns().iter().enumerate() {
            let own = stored(column, self.row);
            let mut add = |row: usize, value: Option<f64>| {
                if let Some(value) = value {
                    found.rows.push(row as i32);
                    found.values.push(value);
                }
            };
            if let Some(moves) = moving.next_if(|moves| moves.column == at) {
                for (row, source) in self.sources(moves, questions).enumerate() {
                    add(row, if source == self.row { own } else { stored(column, source) });
                }
            } else if own.is_some() {
                (0..questions.len()).for_each(|row| add(row, own));
            }
            found.starts.push(found.rows.len() as i32);
        }
        found
    }
}

/// Some models tell a stored zero from an absent one.
fn stored(column: &Column, row: u32) -> Option<f64> {
    match *column {
        Column::Sparse { rows, values, .. } => {
            rows.binary_search(&(row as i32)).ok().map(|at| values[at])
        }
        _ => Some(column.get(row as usize)),
    }
}
