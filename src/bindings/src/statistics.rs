//! Intervals, tests and measures of dependence.

use extendr_api::prelude::*;
use modelparts_engine::data::Table;
use modelparts_engine::stats::association::associations;
use modelparts_engine::stats::coded::Coded;
use modelparts_engine::stats::inference::{self, NullFit};
use modelparts_engine::stats::spread::Spread;
use modelparts_engine::{Cancel, Result};
use rayon::prelude::*;

use crate::convert::{indices, matrix, value};
use crate::fault::reply;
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
    let code = |(column, &is_categorical): (usize, &bool)| {
        let code = if is_categorical { Coded::categorical } else { Coded::numeric };
        cancel.check().map(|()| code(&table.dense(column)))
    };
    is_categorical.par_iter().enumerate().map(code).collect()
}

#[extendr]
fn column_associations(table: Robj, is_categorical: Robj, threads: usize) -> Robj {
    reply(|| {
        let (table, is_categorical) = (value(&table).table()?, value(&is_categorical).flags()?);
        let strengths =
            work(threads, |cancel| associations(&coded(&table, &is_categorical, cancel)?, cancel))?;
        Ok(matrix(strengths.view()))
    })
}

extendr_module! {
    mod statistics;
    fn spreads_of_sums;
    fn blocks_of_rows;
    fn null_p_values;
    fn column_associations;
}
