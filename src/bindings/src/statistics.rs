//! Intervals, tests and measures of dependence.

use std::time::Instant;

use extendr_api::prelude::*;
use modelparts_engine::data::Table;
use modelparts_engine::stats::agreement;
use modelparts_engine::stats::association::Associations;
use modelparts_engine::stats::coded::Coded;
use modelparts_engine::stats::inference::{self, NullFit};
use modelparts_engine::stats::spread::Spread;
use modelparts_engine::{memory, Cancel, Result};
use rayon::prelude::*;

use crate::allocate::vector;
use crate::convert::{indices, value};
use crate::fault::reply;
use crate::handle::{held, held_mut, hold, Handle};
use crate::scoring::read_units;
use crate::workers::work;

pub fn describe_spreads(spreads: Vec<Spread>) -> List {
    let field = |of: fn(&Spread) -> f64| spreads.iter().map(of).collect_robj();
    let blocks = |spread: &Spread| {
        Nullable::from(Some(&spread.blocks).filter(|sums| !sums.is_empty()).cloned())
    };
    list!(
        std_error = field(|spread| spread.std_error),
        df = field(|spread| spread.df),
        skew = field(|spread| spread.skew),
        blocks = List::from_values(spreads.iter().map(blocks))
    )
}

/// One spread for each row of `sums`, which has a column for each unit.
#[extendr]
fn spreads_of_sums(sums: Robj) -> Robj {
    reply(|| {
        let (sums, width) = value(&sums).rows()?;
        Ok(describe_spreads(sums.chunks(width.max(1)).map(Spread::of_sums).collect()))
    })
}

/// The block of each of some rows, from 1.
#[extendr]
fn blocks_of_rows(units: Robj, rows: Robj) -> Robj {
    reply(|| {
        let (units, rows) = (read_units(&value(&units))?, value(&rows).row_indices()?);
        Ok(indices(rows.into_iter().map(|row| units.block(units.of(row)))))
    })
}

/// One p-value for each row of `null`.
#[extendr]
fn null_p_values(observed: &[f64], null: Robj, fit: Robj) -> Robj {
    reply(|| {
        let fit = value(&fit).choice(&[
            ("empirical", NullFit::Empirical),
            ("normal", NullFit::Normal),
            ("lognormal", NullFit::LogNormal),
            ("gamma", NullFit::Gamma),
        ])?;
        let (null, width) = value(&null).rows()?;
        let rows = observed.iter().zip(null.chunks(width));
        Ok(rows
            .map(|(&observed, null)| inference::null_p_value(observed, null, fit))
            .collect::<Vec<_>>())
    })
}

pub fn coded(table: &Table, is_categorical: &[bool], cancel: &Cancel) -> Result<Vec<Coded>> {
    // A column is sorted, and perhaps first made dense, to leave a byte for each row.
    let n_at_once = rayon::current_num_threads().min(is_categorical.len());
    memory::check_room((table.n_rows() + 4096) * (is_categorical.len() + 44 * n_at_once))?;
    let code = |(column, &is_categorical): (usize, &bool)| {
        let code = if is_categorical { Coded::categorical } else { Coded::numeric };
        cancel.check().map(|()| code(&table.dense(column)))
    };
    is_categorical.par_iter().enumerate().map(code).collect()
}

#[extendr]
fn associations_new(table: Robj, is_categorical: Robj, threads: usize) -> Robj {
    reply(|| {
        let (table, is_categorical) = (value(&table).table()?, value(&is_categorical).flags()?);
        work(threads, |cancel| Associations::new(coded(&table, &is_categorical, cancel)?)).map(hold)
    })
}

/// Goes on for about so many `seconds`, and gives the share that is done.
#[extendr]
fn associations_advance(mut associations: Handle, seconds: f64, threads: usize) -> Robj {
    reply(|| {
        let (associations, start) = (held_mut::<Associations>(&mut associations)?, Instant::now());
        let is_due = || start.elapsed().as_secs_f64() >= seconds;
        work(threads, |cancel| associations.advance(is_due, cancel))
    })
}

/// The values of the finished matrix.
#[extendr]
fn associations_values(associations: Handle) -> Robj {
    reply(|| {
        let associations = held::<Associations>(&associations)?;
        let size = associations.n_columns();
        Ok(vector((0..size * size).map(|at| associations.get(at / size, at % size))))
    })
}

#[extendr]
fn rank_agreement(a: &[f64], b: &[f64]) -> f64 {
    agreement::rank_agreement(a, b)
}

extendr_module! {
    mod statistics;
    fn spreads_of_sums;
    fn blocks_of_rows;
    fn null_p_values;
    fn associations_new;
    fn associations_advance;
    fn associations_values;
    fn rank_agreement;
}
