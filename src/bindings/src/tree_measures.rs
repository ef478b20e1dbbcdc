//! The measures that are particular to trees.

use extendr_api::prelude::*;
use modelparts_engine::models::trees::{oob, Ensemble};
use modelparts_engine::models::Model;
use modelparts_engine::{FittedModel, Result};

use crate::averages::{part, players};
use crate::convert::{matrix, matrix_of_rows, value};
use crate::fault::{invalid, reply};
use crate::handle::{held, Handle};
use crate::workers::work;

fn ensemble(model: &Handle) -> Result<&Ensemble> {
    held::<FittedModel>(model)?.as_kind().ok_or_else(|| invalid("a model made of trees"))
}

#[extendr]
fn split_counts(model: Handle) -> Robj {
    reply(|| Ok(ensemble(&model)?.split_counts()))
}

#[extendr]
fn level_counts(model: Handle) -> Robj {
    reply(|| Ok(ensemble(&model)?.level_counts()))
}

/// The `draws` for each tree, if Shapley values `may_sample` and should, and their `cost`.
#[extendr]
fn tree_shap_plan(model: Handle, n_background: usize, n_rows: usize, may_sample: bool) -> Robj {
    reply(|| {
        let (ensemble, is_mean) =
            (ensemble(&model)?, held::<FittedModel>(&model)?.response().is_mean());
        let draws = ensemble.shapley_draws(is_mean, n_background, n_rows).filter(|_| may_sample);
        let cost = ensemble.shapley_cost(n_background, n_rows, draws);
        Ok(list!(draws = Nullable::from(draws.map(|draws| draws as f64)), cost = cost))
    })
}

/// A matrix of players by trees.
#[extendr]
fn oob_rises(
    model: Handle,
    features: Robj,
    y: &[f64],
    in_bag: Robj,
    who: Robj,
    spec: Robj,
    threads: usize,
) -> Robj {
    reply(|| {
        let (ensemble, players) = (ensemble(&model)?, players(&who)?);
        let (features, in_bag) = (value(&features).table()?, value(&in_bag).table()?);
        let spec = value(&spec).record(&["seed", "part", "n_parts"])?;
        let (seed, part) = (spec.get("seed")?.number()? as i64 as u64, part(&spec)?);
        let training = oob::Training { features: &features, y, in_bag: &in_bag };
        let rises =
            work(threads, |cancel| oob::rises(ensemble, training, &players, seed, part, cancel))?;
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

/// A matrix of rows by trees. `outputs` count from 1.
#[extendr]
fn leaf_values(
    model: Handle,
    features: Robj,
    outputs: &[i32],
    n_trees: usize,
    threads: usize,
) -> Robj {
    reply(|| {
        let outputs: Vec<usize> = outputs.iter().map(|&at| (at as usize).wrapping_sub(1)).collect();
        let (ensemble, features) = (ensemble(&model)?, value(&features).table()?);
        let values = work(threads, |_| oob::leaf_values(ensemble, &features, &outputs, n_trees))?;
        Ok(matrix(values.view()))
    })
}

extendr_module! {
    mod tree_measures;
    fn split_counts;
    fn level_counts;
    fn tree_shap_plan;
    fn oob_rises;
    fn oob_predictions;
    fn leaf_values;
}
