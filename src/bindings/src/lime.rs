//! Local linear explanations.

use extendr_api::prelude::*;
use modelparts_engine::methods::lime::{Lime, LocalFit, Variable};

use crate::convert::{indices, rows, value};
use crate::fault::reply;
use crate::handle::{held, hold, Handle};
use crate::workers::work;

/// The first `n_donors` rows of `table` are the data, and the others are the rows to explain.
#[extendr]
fn lime_new(
    table: Robj,
    is_categorical: Robj,
    n_donors: usize,
    n_neighbours: usize,
    bandwidth: f64,
    seed: f64,
) -> Robj {
    reply(|| {
        let (table, is_categorical) = (value(&table).table()?, value(&is_categorical).flags()?);
        let variable = |(column, is_categorical)| {
            Variable::new(table.dense(column).into_owned(), n_donors, is_categorical)
        };
        let variables = is_categorical.into_iter().enumerate().map(variable).collect();
        Ok(hold(Lime::new(variables, n_neighbours, bandwidth, seed as i64 as u64)))
    })
}

#[extendr]
fn lime_neighbours(lime: Handle, row: usize, threads: usize) -> Robj {
    reply(|| {
        let lime = held::<Lime>(&lime)?;
        let neighbours = work(threads, |_| Ok(lime.neighbours(row - 1)))?;
        Ok(list!(
            sources = List::from_values(neighbours.iter().map(|sources| rows(sources))),
            handle = hold(neighbours)
        ))
    })
}

#[extendr]
fn lime_fit(
    lime: Handle,
    row: usize,
    neighbours: Handle,
    predicted: &[f64],
    max_variables: usize,
) -> Robj {
    reply(|| {
        let neighbours = held::<Vec<Vec<u32>>>(&neighbours)?;
        let LocalFit { variables, weights, slopes, intercept, r_squared } =
            held::<Lime>(&lime)?.fit(row - 1, neighbours, predicted.into(), max_variables);
        let column = indices(variables.into_iter());
        Ok(list!(
            column = column,
            weight = weights,
            slope = slopes,
            intercept = intercept,
            r_squared = r_squared
        ))
    })
}

extendr_module! {
    mod lime;
    fn lime_new;
    fn lime_neighbours;
    fn lime_fit;
}
