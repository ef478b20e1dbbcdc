//! Predicts a stack of blocks of rows, each of which is the first with a few features changed.
//!
//! That is what permuted rows look like after someone else's preprocessing. The changed features
//! are found by comparison, so the predictions are right for any table.

use std::ops::Range;

use rayon::prelude::*;

use crate::data::{Column, Stored, Table};
use crate::plan::Batch;
use crate::{Cancel, FittedModel, Result};

/// Values that are compared without a branch.
const COMPARED_AT_A_TIME: usize = 256;

/// A block that differs from the first.
struct Change {
    block: usize,
    features: Vec<usize>,
    /// Counts from 1, after the first block. The blocks of a layer change no feature in common.
    layer: usize,
}

/// The predictions for `table`, or `None` if its blocks of `block_rows` rows can share no work.
pub(crate) fn predict(
    model: &FittedModel,
    table: &Table,
    block_rows: usize,
    cancel: &Cancel,
) -> Result<Option<Vec<f64>>> {
    let n_blocks = table.n_rows().checked_div(block_rows).unwrap_or(0);
    if n_blocks < 2 || n_blocks * block_rows != table.n_rows() {
        return Ok(None);
    }
    model.check_features(table)?;
    let changes = find_changes(table, model.used_features(), block_rows, cancel)?;
    let n_layers = changes.iter().map(|change| change.layer).max().unwrap_or(0);
    if n_layers + 1 == n_blocks {
        return Ok(None);
    }
    let columns = pack(table, model.used_features(), &changes, n_layers, block_rows);
    let packed =
        Table::new((1 + n_layers) * block_rows, columns.iter().map(Stored::column).collect())?;
    let groups = changes.iter().map(|change| change.features.clone()).collect();
    let rows_of = |layer: usize| rows_of_block(layer, block_rows).map(|row| row as u32).collect();
    let donors = changes.iter().map(|change| rows_of(change.layer)).enumerate().collect();
    let batch = Batch::of_frame_rows(packed.n_rows(), rows_of(0), donors);
    let predictor = model.bind(&packed, groups, true, cancel)?;
    let answers = predictor.answer(&batch, cancel)?;
    let mut values = vec![0.0; table.n_rows() * answers.width()];
    let blocks = values.par_chunks_mut(block_rows * answers.width()).enumerate();
    blocks.try_for_each_init(Vec::new, |found, (block, values)| {
        let change = changes.binary_search_by_key(&block, |change| change.block).ok();
        answers.fill(0, change, found);
        values.copy_from_slice(found);
        redo_missing(model, table, block * block_rows, values, cancel)
    })?;
    Ok(Some(values))
}

fn rows_of_block(block: usize, block_rows: usize) -> Range<usize> {
    block * block_rows..(block + 1) * block_rows
}

/// Where a sparse column stores the entries of `range`.
fn entries_within(rows: &[i32], range: Range<usize>) -> Range<usize> {
    let first_from = |start: usize| rows.partition_point(|&row| (row as usize) < start);
    first_from(range.start)..first_from(range.end)
}

fn same_bits(a: &[f64], b: &[f64]) -> bool {
    let mut parts = a.chunks(COMPARED_AT_A_TIME).zip(b.chunks(COMPARED_AT_A_TIME));
    let differing = |bits: u64, (a, b): (&f64, &f64)| bits | (a.to_bits() ^ b.to_bits());
    a.len() == b.len() && parts.all(|(a, b)| a.iter().zip(b).fold(0, differing) == 0)
}

fn repeats_first_block(column: &Column, block: Range<usize>) -> bool {
    match *column {
        Column::Real(values) => same_bits(&values[..block.len()], &values[block]),
        Column::Integer(values) => values[..block.len()] == values[block],
        Column::Sparse { rows, values, .. } => {
            let shift = block.start as i32;
            let [first, later] = [0..block.len(), block].map(|range| entries_within(rows, range));
            same_bits(&values[first.clone()], &values[later.clone()])
                && rows[first]
                    .iter()
                    .zip(&rows[later])
                    .all(|(first, later)| first + shift == *later)
        }
    }
}

/// The blocks that change a used feature, in order, each in the first layer that has room.
fn find_changes(
    table: &Table,
    used: &[bool],
    block_rows: usize,
    cancel: &Cancel,
) -> Result<Vec<Change>> {
    let n_blocks = table.n_rows() / block_rows;
    let changing_blocks = |(column, &used): (&Column, &bool)| {
        let differs =
            |&block: &usize| used && !repeats_first_block(column, rows_of_block(block, block_rows));
        cancel.check().map(|()| (1..n_blocks).filter(differs).collect())
    };
    let by_feature: Vec<Vec<usize>> =
        table.columns().par_iter().zip(used).map(changing_blocks).collect::<Result<_>>()?;
    let mut by_block = vec![vec![]; n_blocks];
    for (feature, blocks) in by_feature.iter().enumerate() {
        blocks.iter().for_each(|&block| by_block[block].push(feature));
    }
    let (mut changes, mut is_taken) = (vec![], Vec::<Vec<bool>>::new());
    for (block, features) in by_block.into_iter().enumerate() {
        if features.is_empty() {
            continue;
        }
        let has_room = |is_taken: &Vec<bool>| features.iter().all(|&feature| !is_taken[feature]);
        let at = is_taken.iter().position(has_room).unwrap_or_else(|| {
            is_taken.push(vec![false; used.len()]);
            is_taken.len() - 1
        });
        features.iter().for_each(|&feature| is_taken[at][feature] = true);
        changes.push(Change { block, features, layer: at + 1 });
    }
    Ok(changes)
}

/// The first block, and then for each layer a block with all of that layer's changes.
fn pack(
    table: &Table,
    used: &[bool],
    changes: &[Change],
    n_layers: usize,
    block_rows: usize,
) -> Vec<Stored<f64>> {
    let mut blocks = vec![vec![0; 1 + n_layers]; used.len()];
    for Change { block, features, layer } in changes {
        features.iter().for_each(|&feature| blocks[feature][*layer] = *block);
    }
    (table.columns().par_iter().zip(used).zip(blocks))
        .map(|((column, used), blocks)| match used {
            true => take_blocks(column, &blocks, block_rows),
            false => Stored::UNUSED,
        })
        .collect()
}

fn take_blocks(column: &Column, blocks: &[usize], block_rows: usize) -> Stored<f64> {
    let ranges = blocks.iter().map(|&block| rows_of_block(block, block_rows));
    let Column::Sparse { rows: all_rows, values: all_values, absent } = *column else {
        let mut values = Vec::with_capacity(blocks.len() * block_rows);
        ranges.for_each(|range| values.extend(range.map(|row| column.get(row))));
        return Stored::Dense(values);
    };
    let (mut rows, mut values) = (vec![], vec![]);
    for (at, range) in ranges.enumerate() {
        let shift = (at * block_rows) as i32 - range.start as i32;
        let entries = entries_within(all_rows, range);
        rows.extend(all_rows[entries.clone()].iter().map(|row| row + shift));
        values.extend(&all_values[entries]);
    }
    Stored::Sparse { rows, values, absent }
}

/// An update cannot take a missing or infinite term out of a sum, so those rows start afresh.
fn redo_missing(
    model: &FittedModel,
    table: &Table,
    first_row: usize,
    values: &mut [f64],
    cancel: &Cancel,
) -> Result<()> {
    let width = model.response().width();
    let (rows, missing): (Vec<usize>, Vec<&mut [f64]>) = (first_row..)
        .zip(values.chunks_exact_mut(width))
        .filter(|(_, values)| values.iter().any(|value| value.is_nan()))
        .unzip();
    if rows.is_empty() {
        return Ok(());
    }
    let columns: Vec<_> = table.columns().iter().map(|column| column.take(&rows)).collect();
    let table = Table::new(rows.len(), columns.iter().map(Stored::column).collect())?;
    let found = model.predict_row_by_row(&table, cancel)?;
    for (values, found) in missing.into_iter().zip(found.chunks_exact(width)) {
        values.copy_from_slice(found);
    }
    Ok(())
}
