//! Predictions for mixed rows, and their averages over a background.

use std::ops::Range;

use extendr_api::prelude::*;
use modelparts_engine::methods::grid::{self, Grid};
use modelparts_engine::methods::shapley::{Averaged, Method};
use modelparts_engine::models::attribution::{Known, Part, Players, Sampling};
use modelparts_engine::models::predictor::Predictor;
use modelparts_engine::{FittedModel, Result};
use ndarray::Array3;

use crate::convert::{matrix, matrix_of_rows, value, Value};
use crate::fault::reply;
use crate::handle::{held, Handle};
use crate::record::Record;
use crate::workers::work;

pub fn players(spec: &Robj) -> Result<Players> {
    let spec = value(spec).record(&["of_feature", "count"])?;
    Ok(Players {
        of_feature: spec.get("of_feature")?.indices()?,
        count: spec.get("count")?.count()?,
    })
}

pub fn part(spec: &Record) -> Result<Part> {
    let index = spec.get("part")?.count()?.saturating_sub(1);
    Ok(Part { index, count: spec.get("n_parts")?.count()?.max(1) })
}

fn sampling(spec: &Value) -> Result<Sampling> {
    let spec = spec.record(&["size", "seed"])?;
    Ok(Sampling {
        size: spec.get("size")?.count()?,
        seed: spec.get("seed")?.number()? as i64 as u64,
    })
}

/// Rows that follow each other, from their numbers.
fn run_of(rows: &Value) -> Result<Range<usize>> {
    let indices = rows.indices()?;
    let run = indices.first().map_or(0..0, |&first| first..first.saturating_add(indices.len()));
    run.clone().eq(indices).then_some(run).ok_or_else(|| rows.expected("consecutive row numbers"))
}

/// A matrix for each index of the first axis, whose rows are the last axis.
fn by_output(values: &Array3<f64>) -> List {
    List::from_values(values.outer_iter().map(|output| matrix(output.t())))
}

/// For each output, a matrix of rows by players.
#[extendr]
fn shap_exact(model: Handle, features: Robj, who: Robj, spec: Robj, threads: usize) -> Robj {
    reply(|| {
        let spec =
            value(&spec).record(&["method", "shares", "rows", "part", "n_parts", "sampling"])?;
        let methods = [("marginal", Method::Marginal), ("tree_path", Method::TreePath)];
        let (method, players) = (spec.get("method")?.choice(&methods)?, players(&who)?);
        let part = part(&spec)?;
        let (features, shares) = (value(&features).table()?, spec.get("shares")?.numbers()?);
        let mut averaged =
            Averaged::new(held(&model)?, &features, &shares, run_of(&spec.get("rows")?)?)?;
        if let Some(sampling) = spec.optional("sampling", sampling)? {
            averaged = averaged.sampled(sampling)?;
        }
        let found =
            work(threads, |cancel| averaged.shapley_values(method, &players, part, cancel))?;
        let variances = Nullable::from(found.variances.as_ref().map(by_output));
        Ok(list!(
            values = by_output(&found.values),
            baseline = found.baseline,
            variances = variances
        ))
    })
}

/// For each group and then each choice of what is `known`, a matrix of rows by outputs.
#[extendr]
fn partial_dependence(model: Handle, features: Robj, spec: Robj, threads: usize) -> Robj {
    reply(|| {
        let spec = value(&spec).record(&["shares", "groups", "known"])?;
        let choices = [("group", Known::Group), ("others", Known::Others), ("all", Known::All)];
        let known = spec.get("known")?.each(|known| known.choice(&choices))?;
        let questions: Vec<_> = (spec.get("groups")?.index_lists()?.iter())
            .flat_map(|group| known.iter().map(|&known| (group.clone(), known)))
            .collect();
        let (features, shares) = (value(&features).table()?, spec.get("shares")?.numbers()?);
        let averaged = Averaged::new(held(&model)?, &features, &shares, 0..shares.len())?;
        let found = work(threads, |cancel| averaged.partial_dependence(&questions, cancel))?;
        Ok(List::from_values(found.iter().map(|sums| matrix(sums.t()))))
    })
}

/// For each group, a matrix of rows by donors for each output.
#[extendr]
fn bound_grids(predictor: Handle, spec: Robj, threads: usize) -> Robj {
    reply(|| {
        let spec = value(&spec).record(&["groups", "donors", "rows", "width"])?;
        let grids: Vec<Grid> = (spec.get("groups")?.indices()?.into_iter())
            .zip(spec.get("donors")?.each(Value::row_indices)?)
            .map(|(group, donors)| Grid { group, donors })
            .collect();
        let (rows, width) = (run_of(&spec.get("rows")?)?, spec.get("width")?.count()?);
        let predictor = held::<Box<dyn Predictor>>(&predictor)?.as_ref();
        let found = work(threads, |cancel| grid::predict(predictor, &grids, rows, width, cancel))?;
        Ok(List::from_values(found.iter().map(by_output)))
    })
}

/// `sources` lists, for each player, the rows that its features come from.
#[extendr]
fn model_predict_mixed(
    model: Handle,
    features: Robj,
    who: Robj,
    sources: Robj,
    threads: usize,
) -> Robj {
    reply(|| {
        let (model, features) = (held::<FittedModel>(&model)?, value(&features).table()?);
        let (players, sources) = (players(&who)?, value(&sources).index_lists()?);
        let values =
            work(threads, |cancel| model.predict_mixed(&features, &players, &sources, cancel))?;
        Ok(matrix_of_rows(&values, model.response().width()))
    })
}

extendr_module! {
    mod averages;
    fn shap_exact;
    fn partial_dependence;
    fn bound_grids;
    fn model_predict_mixed;
}
