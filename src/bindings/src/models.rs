//! Reading models, and predicting from them.

use extendr_api::prelude::*;
use modelparts_engine::data::Column;
use modelparts_engine::formats::node_table::{Leaves, LevelSets, NodeTable, Nodes};
use modelparts_engine::formats::{lightgbm, xgboost, Booster};
use modelparts_engine::models::additive::{Additive, Factor, Term};
use modelparts_engine::models::link::{Link, Response};
use modelparts_engine::models::trees::{Ensemble, Side};
use modelparts_engine::{Error, FittedModel, Result};

use crate::convert::{indices, matrix_of_rows, value, Value};
use crate::fault::reply;
use crate::handle::{held, hold, Handle};
use crate::record::Record;
use crate::workers::work;

/// `n_trees` is `NULL` for a model that is not trees.
pub fn describe(fitted: FittedModel) -> List {
    let model = fitted.model();
    let n_trees = fitted.as_kind().map(|ensemble: &Ensemble| ensemble.n_trees() as f64);
    list!(
        used = model.used_features().to_vec(),
        n_outputs = model.n_outputs() as i32,
        is_linear = fitted.response().is_linear(),
        family = model.family(),
        n_trees = Nullable::from(n_trees),
        cost = model.cost(),
        size = model.size() as f64,
        batch_rows = model.batch_rows() as f64,
        handle = hold(fitted)
    )
}

fn describe_booster(Booster { model, gain, zero_is_missing }: Booster) -> List {
    list!(model = describe(model), gain = gain, zero_is_missing = zero_is_missing)
}

pub fn response(spec: &Record) -> Result<Response> {
    let divisor = spec.optional("divisor", Value::number)?.unwrap_or(1.0);
    Response::new(
        spec.get("offsets")?.numbers()?,
        divisor,
        Link::from_name(spec.get("link")?.text()?)?,
    )
}

fn level_sets(spec: &Value) -> Result<LevelSets> {
    let side = |sign: f64| match sign {
        _ if sign < 0.0 => Side::Left,
        _ if sign > 0.0 => Side::Right,
        _ => Side::Undecided,
    };
    let list = |signs: &Value| Ok(signs.column()?.map(side).into_values());
    if spec.robj().is_list() {
        return spec.each(list).map(LevelSets::Listed);
    }
    spec.choice(&[("bits_left", Side::Left), ("bits_right", Side::Right)]).map(LevelSets::Bits)
}

/// One field of the nodes, for each tree that has it. `R/reading.R` gives the two forms.
fn by_tree<'a>(field: &Value<'a>) -> Result<Vec<Option<Column<'a>>>> {
    if !field.robj().names().is_some_and(|mut names| names.any(|name| name == "whole")) {
        return field.each(|nodes| nodes.clone().present().map(|nodes| nodes.column()).transpose());
    }
    let field = field.record(&["whole", "starts", "sizes"])?;
    let Some(whole) = field.nullable("whole")? else { return Ok(vec![]) };
    let (whole, starts) = (whole.column()?, field.get("starts")?.numbers()?);
    let part = |(start, size): (f64, f64)| whole.part(start as usize..(start + size) as usize);
    Ok(starts.into_iter().zip(field.get("sizes")?.numbers()?).map(part).collect())
}

fn trees<'a>(spec: &Record<'a>) -> Result<Vec<Nodes<Column<'a>>>> {
    // A fit that has lost a part gives NULL. The fault is then the model's, and found below.
    let field = |name: &str| spec.nullable(name)?.as_ref().map_or(Ok(vec![]), by_tree);
    let extra = |name: &str| spec.optional(name, by_tree).map(Option::unwrap_or_default);
    let (feature, threshold, value) = (field("feature")?, field("threshold")?, field("value")?);
    let (left, right, missing) = (field("left")?, field("right")?, extra("missing")?);
    let (cover, reversed, surrogate) = (extra("cover")?, extra("reversed")?, extra("surrogate")?);
    let tree = |at: usize| {
        let optional = |field: &[Option<Column<'a>>]| field.get(at).copied().flatten();
        let required = |field| optional(field).ok_or(Error::Corrupt("a tree is missing"));
        Ok(Nodes {
            feature: required(&feature)?,
            threshold: required(&threshold)?,
            left: required(&left)?,
            right: required(&right)?,
            value: required(&value)?,
            missing: optional(&missing),
            cover: optional(&cover),
            reversed: optional(&reversed),
            surrogate: optional(&surrogate),
        })
    };
    (0..left.len()).map(tree).collect()
}

const NODE_TABLE_FIELDS: &[&str] = &[
    "feature",
    "threshold",
    "left",
    "right",
    "value",
    "missing",
    "cover",
    "reversed",
    "surrogate",
    "first_id",
    "strict",
    "is_categorical",
    "level_sets",
    "leaves",
    "offsets",
    "divisor",
    "link",
];

#[extendr]
fn read_node_table(spec: Robj, threads: usize) -> Robj {
    reply(|| {
        let spec = value(&spec).record(NODE_TABLE_FIELDS)?;
        let leaves = |leaves: &Value| {
            leaves.choice(&[
                ("numbers", Leaves::Numbers),
                ("votes", Leaves::Votes),
                ("shares", Leaves::Shares),
            ])
        };
        let table = NodeTable {
            trees: trees(&spec)?,
            first_id: spec.get("first_id")?.count()?,
            strict: spec.optional("strict", Value::flag)?.unwrap_or(false),
            is_categorical: spec.get("is_categorical")?.flags()?,
            level_sets: spec
                .optional("level_sets", level_sets)?
                .unwrap_or(LevelSets::Listed(vec![])),
            leaves: spec.optional("leaves", leaves)?.unwrap_or(Leaves::Numbers),
        };
        let response = response(&spec)?;
        work(threads, |_| table.read(response)).map(describe)
    })
}

#[extendr]
fn read_xgboost(dump: &[u8], threads: usize) -> Robj {
    reply(|| work(threads, |_| xgboost::read(dump)).map(describe_booster))
}

#[extendr]
fn read_lightgbm(text: &str, threads: usize) -> Robj {
    reply(|| work(threads, |_| lightgbm::read(text)).map(describe_booster))
}

/// `n_levels` is 0 for a numeric feature. The other fields have one entry for each term. Without
/// `outputs`, a term's coefficients have a column for every output.
pub fn additive(spec: &Record, n_outputs: usize) -> Result<Additive> {
    let n_levels = spec.get("n_levels")?.numbers()?;
    let outputs = spec.optional("outputs", Value::indices)?;
    let factor = |&feature: &usize| Factor {
        feature,
        n_levels: n_levels.get(feature).map_or(0, |&n| n as usize),
    };
    let features = spec.get("features")?.index_lists()?;
    let mut terms = vec![];
    for (at, (features, values)) in
        features.iter().zip(spec.get("coefficients")?.items()?).enumerate()
    {
        let (factors, numeric): (Vec<_>, Vec<_>) =
            features.iter().map(factor).partition(|factor| factor.n_levels > 0);
        let term = |(output, coefficients): (usize, &[f64])| Term {
            output,
            numeric: numeric.iter().map(|factor| factor.feature).collect(),
            factors: factors.clone(),
            coefficients: coefficients.to_vec(),
        };
        let values = values.numbers()?;
        match &outputs {
            Some(outputs) => terms.extend(outputs.get(at).map(|&output| term((output, &values)))),
            None => terms.extend(
                values.chunks((values.len() / n_outputs.max(1)).max(1)).enumerate().map(term),
            ),
        }
    }
    Additive::new(terms, n_levels.len(), n_outputs)
}

#[extendr]
fn read_terms(spec: Robj) -> Robj {
    reply(|| {
        let spec = value(&spec).record(&[
            "features",
            "coefficients",
            "outputs",
            "n_levels",
            "offsets",
            "divisor",
            "link",
        ])?;
        let response = response(&spec)?;
        FittedModel::new(additive(&spec, response.n_outputs())?, response).map(describe)
    })
}

#[extendr]
fn model_select(model: Handle, columns: Robj, complement: bool) -> Robj {
    reply(|| held::<FittedModel>(&model)?.select(value(&columns).indices()?, complement).map(hold))
}

#[extendr]
fn model_without_link(model: Handle) -> Robj {
    reply(|| Ok(hold(held::<FittedModel>(&model)?.without_link())))
}

#[extendr]
fn model_before_link(model: Handle) -> Robj {
    reply(|| Ok(hold(held::<FittedModel>(&model)?.before_link())))
}

#[extendr]
fn model_boundaries(model: Handle) -> Robj {
    reply(|| {
        let (features, values): (Vec<_>, Vec<_>) =
            held::<FittedModel>(&model)?.model().boundaries().into_iter().unzip();
        Ok(list!(feature = indices(features.into_iter()), value = values))
    })
}

/// `block_rows` is 0, or a hint that later blocks of so many rows mostly repeat the first.
#[extendr]
fn model_predict(model: Handle, features: Robj, block_rows: usize, threads: usize) -> Robj {
    reply(|| {
        let (model, features) = (held::<FittedModel>(&model)?, value(&features).table()?);
        let values = work(threads, |cancel| model.predict(&features, block_rows, cancel))?;
        Ok(matrix_of_rows(&values, model.response().width()))
    })
}

#[extendr]
fn model_bind(
    model: Handle,
    features: Robj,
    groups: Robj,
    last_bits_matter: bool,
    threads: usize,
) -> Robj {
    reply(|| {
        let (model, features) = (held::<FittedModel>(&model)?, value(&features).table()?);
        let groups = value(&groups).index_lists()?;
        work(threads, |cancel| model.bind(&features, groups, last_bits_matter, cancel)).map(hold)
    })
}

extendr_module! {
    mod models;
    fn read_node_table;
    fn read_xgboost;
    fn read_lightgbm;
    fn read_terms;
    fn model_select;
    fn model_without_link;
    fn model_before_link;
    fn model_boundaries;
    fn model_predict;
    fn model_bind;
}
