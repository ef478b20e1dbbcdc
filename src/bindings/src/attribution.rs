//! Shapley values and the measures that are particular to trees.

use extendr_api::prelude::*;
use modelparts_engine::loss::Predicted;
use modelparts_engine::methods::shapley::{self, Walks};
use modelparts_engine::models::attribution::Players;
use modelparts_engine::models::trees::{oob, Ensemble};
use modelparts_engine::models::Model;
use modelparts_engine::{FittedModel, Result};

use crate::convert::{matrix, matrix_of_rows, rows, value};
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
}
