//! Shapley values, local surrogates and the measures that are particular to trees.

use extendr_api::prelude::*;
use modelparts_engine::loss::Predicted;
use modelparts_engine::methods::lime::{Lime, LocalFit, Variable};
use modelparts_engine::methods::shapley::{self, Walks};
use modelparts_engine::models::attribution::Players;
use modelparts_engine::models::trees::{oob, Ensemble};
use modelparts_engine::models::Model;
use modelparts_engine::{FittedModel, Result};

use crate::convert::{indices, matrix, matrix_of_rows, rows, value};
use crate::fault::{invalid, reply};
use crate::handle::{held, hold, Handle};
use crate::workers::work;

fn players(spec: &Robj) -> Result<Players> {
    let spec = value(spec).record(&["of_feature", "count"])?;
    Ok(Players {
        of_feature: spec.get("of_feature")?.indices()?,
        count: spec.get("count")?.count()?,
    })
}

fn ensemble(model: &Handle) -> Result<&Ensemble> {
    held::<FittedModel>(model)?.as_kind().ok_or_else(|| invalid("trees"))
}

#[extendr]
fn split_counts(model: Handle) -> Robj {
    reply(|| Ok(ensemble(&model)?.split_counts()))
}

#[extendr]
fn level_counts(model: Handle) -> Robj {
    reply(|| Ok(ensemble(&model)?.level_counts()))
}

/// A matrix of players by trees.
#[extendr]
fn oob_rises(
    model: Handle,
    features: Robj,
    y: &[f64],
    in_bag: Robj,
    who: Robj,
    seed: f64,
    threads: usize,
) -> Robj {
    reply(|| {
        let (ensemble, players) = (ensemble(&model)?, players(&who)?);
        let (features, in_bag) = (value(&features).table()?, value(&in_bag).table()?);
        let seed = seed as i64 as u64;
        let rises = work(threads, |cancel| {
            oob::rises(ensemble, &features, y, &in_bag, &players, seed, cancel)
        })?;
        Ok(matrix(rises.t()))
    })
}

#[extendr]
fn oob_predictions(model: Handle, features: Robj, in_bag: Robj) -> Robj {
    reply(|| {
        let ensemble = ensemble(&model)?;
        let values =
            oob::predictions(ensemble, &value(&features).table()?, &value(&in_bag).table()?)?;
        Ok(matrix_of_rows(&values, ensemble.n_outputs()))
    })
}

/// For each output, a matrix of rows by players.
#[extendr]
fn shap_exact(model: Handle, features: Robj, background: Robj, who: Robj, threads: usize) -> Robj {
    reply(|| {
        let (model, players) = (held::<FittedModel>(&model)?, players(&who)?);
        let (features, background) = (value(&features).table()?, value(&background).table()?);
        let found = work(threads, |cancel| {
            shapley::exact(model, &features, &background, &players, cancel)
        })?;
        let values = List::from_values(found.values.outer_iter().map(|output| matrix(output.t())));
        Ok(list!(values = values, baseline = found.baseline))
    })
}

#[extendr]
fn walks_new(n_players: usize, n_background: usize, repeats: usize, seed: f64) -> Handle {
    hold(Walks::new(n_players, n_background, repeats, seed as i64 as u64))
}

/// For each player, its rows in `count` of the mixed rows, from `first` on.
#[extendr]
fn walks_sources(walks: Handle, explained: Robj, first: usize, count: usize) -> Robj {
    reply(|| {
        let sources = held::<Walks>(&walks)?
            .sources(&value(&explained).indices()?, first - 1..first - 1 + count);
        Ok(List::from_values(sources.iter().map(|sources| rows(sources))))
    })
}

/// One row's values and standard errors, as matrices of players by outputs.
#[extendr]
fn walks_attribute(walks: Handle, own: &[f64], background: Robj, mixed: Robj) -> Robj {
    reply(|| {
        let ((background, _), (values, width)) =
            (value(&background).rows()?, value(&mixed).rows()?);
        let (values, std_errors) = held::<Walks>(&walks)?.attribute(
            own,
            &background,
            Predicted { values: &values, width },
        );
        Ok(list!(values = matrix(values.t()), std_error = matrix(std_errors.t())))
    })
}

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
    mod attribution;
    fn split_counts;
    fn level_counts;
    fn oob_rises;
    fn oob_predictions;
    fn shap_exact;
    fn walks_new;
    fn walks_sources;
    fn walks_attribute;
    fn lime_new;
    fn lime_neighbours;
    fn lime_fit;
}
