//! Targets and measures, and scoring one set of predictions.

use std::sync::Arc;

use extendr_api::prelude::*;
use modelparts_engine::loss::measure::{Measure, Subgroup};
use modelparts_engine::loss::table::{Entry, Form, Needs, LOSSES};
use modelparts_engine::loss::{Loss, Predicted, Target};
use modelparts_engine::Result;

use crate::convert::{value, Value};
use crate::fault::{invalid, reply};

pub fn target(spec: &Value) -> Result<Target> {
    let weights = spec.get("weights").present().map(|weights| weights.numbers()).transpose()?;
    Target::new(spec.get("y").numbers()?, weights, spec.get("events").flags()?)
}

fn loss(spec: &Value) -> Result<Loss> {
    Loss::from_name(spec.get("name").text(), spec.get("parameter").number()?)
}

/// `spec` holds the `measures`, and the subgroup `codes` that they refer to.
pub fn measures(spec: &Value) -> Result<Vec<Measure>> {
    let codes: Arc<[i32]> =
        spec.get("codes").column()?.map(|code| code as i32).into_values().into();
    let measure = |measure: &Value| {
        let code = measure.get("code").numbers()?.pop();
        Ok(Measure {
            loss: loss(measure)?,
            subgroup: code.map(|code| Subgroup { codes: codes.clone(), code: code as i32 }),
            class: measure.get("class").indices()?.pop(),
            is_ratio: spec.get("is_ratio").flag(),
        })
    };
    spec.get("measures").items().iter().map(measure).collect()
}

fn describe(entry: &Entry) -> List {
    let needs = match entry.needs {
        Needs::Number => "number",
        Needs::Probability => "probability",
        Needs::Score => "score",
        Needs::Class => "class",
        Needs::Risk => "risk",
    };
    let form = match entry.form() {
        Form::Rows => "rows",
        Form::Ranks => "ranks",
        Form::Whole => "whole",
    };
    let parameter = entry.parameter.map(|(name, default)| {
        let mut parameter = Robj::from(default);
        parameter.set_names([name]).expect("one number takes one name");
        parameter
    });
    list!(
        title = entry.title,
        needs = needs,
        form = form,
        parameter = Nullable::from(parameter),
        direction = if entry.is_maximized { "maximize" } else { "minimize" }
    )
}

#[extendr]
fn loss_table() -> List {
    List::from_pairs(LOSSES.iter().map(|entry| (entry.name, Robj::from(describe(entry)))))
}

#[extendr]
fn loss_score(spec: Robj, observed: Robj, predicted: Robj) -> Robj {
    reply(|| {
        let (loss, target) = (loss(&value(&spec))?, target(&value(&observed))?);
        let (values, width) = value(&predicted).rows()?;
        if values.len() != target.len() * width {
            return Err(invalid("a prediction for each row"));
        }
        loss.check_shape(&target, width)?;
        loss.check(&values, None)?;
        let mut influence = vec![];
        let score = loss.score(&target, Predicted { values: &values, width }, &mut influence);
        Ok(list!(
            loss = score,
            influence = Nullable::from(loss.has_influence().then_some(influence))
        ))
    })
}

extendr_module! {
    mod scoring;
    fn loss_table;
    fn loss_score;
}
