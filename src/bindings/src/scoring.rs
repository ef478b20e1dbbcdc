//! Targets and measures, and scoring one set of predictions.

use std::sync::Arc;

use extendr_api::prelude::*;
use modelparts_engine::loss::measure::{Measure, Subgroup};
use modelparts_engine::loss::table::{Entry, Form, Needs, LOSSES};
use modelparts_engine::loss::{Loss, Predicted, Target};
use modelparts_engine::stats::spread::Units;
use modelparts_engine::Result;

use crate::convert::{value, Value};
use crate::fault::{invalid, reply};
use crate::record::Record;

fn target(spec: &Value) -> Result<Target> {
    let spec = spec.record(&[
        "y",
        "weights",
        "events",
        "starts",
        "strata",
        "times",
        "censoring",
        "censoring_at",
    ])?;
    let events = spec.optional("events", Value::flags)?.unwrap_or_default();
    let numbers = |name: &str| spec.optional(name, Value::numbers);
    let mut target = Target::new(spec.get("y")?.numbers()?, numbers("weights")?, events)?;
    if let Some(starts) = numbers("starts")? {
        target = target.with_starts(starts)?;
    }
    if let Some(strata) = numbers("strata")? {
        target = target.with_strata(strata)?;
    }
    if let Some(times) = numbers("times")? {
        let censoring = spec.get("censoring")?.numbers()?;
        target = target.with_curves(times, censoring, spec.get("censoring_at")?.numbers()?)?;
    }
    Ok(target)
}

/// The `parameter` of a loss that has none is `NULL` or `NA`.
fn loss(spec: &Record) -> Result<Loss> {
    let parameter = spec.nullable("parameter")?.as_ref().map_or(Ok(f64::NAN), Value::number)?;
    Loss::from_name(spec.get("name")?.text()?, parameter)
}

pub fn read_units(spec: &Value) -> Result<Units> {
    let spec = spec.record(&["of_row", "count"])?;
    Units::new(spec.optional("of_row", Value::row_indices)?, spec.get("count")?.count()?)
}

/// The target, the measures and the units. A measure's `code` picks its subgroup from `codes`.
pub fn read_scoring(spec: &Value) -> Result<(Target, Vec<Measure>, Units)> {
    let spec = spec.record(&["target", "codes", "is_ratio", "measures", "units"])?;
    let (target, is_ratio) = (target(&spec.get("target")?)?, spec.get("is_ratio")?.flag()?);
    let codes = spec.optional("codes", Value::numbers)?.unwrap_or_default();
    let codes: Arc<[i32]> = codes.into_iter().map(|code| code as i32).collect();
    let subgroup = |code: &Value| {
        if codes.len() != target.len() {
            return Err(invalid("a subgroup code for each row"));
        }
        Ok(Subgroup { codes: codes.clone(), code: code.number()? as i32 })
    };
    let class = |class: &Value| {
        class.count()?.checked_sub(1).ok_or_else(|| class.expected("a class number of 1 or more"))
    };
    let measures = spec.get("measures")?.each(|measure| {
        let measure = measure.record(&[
            "name",
            "parameter",
            "code",
            "class",
            "is_reversed",
            "keeps_blocks",
        ])?;
        Ok(Measure {
            loss: loss(&measure)?,
            subgroup: measure.optional("code", subgroup)?,
            class: measure.optional("class", class)?,
            is_ratio,
            keeps_blocks: measure.optional("keeps_blocks", Value::flag)?.unwrap_or(true),
            is_reversed: measure.optional("is_reversed", Value::flag)?.unwrap_or(false),
        })
    })?;
    Ok((target, measures, read_units(&spec.get("units")?)?))
}

fn describe(entry: &Entry) -> List {
    let needs = match entry.needs {
        Needs::Number => "number",
        Needs::Probability => "probability",
        Needs::Score => "score",
        Needs::Class => "class",
        Needs::Risk => "risk",
        Needs::Curves => "curves",
    };
    let form = match entry.form() {
        Form::Rows => "rows",
        Form::Ranks => "ranks",
        Form::Curves => "curves",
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
        let loss = loss(&value(&spec).record(&["name", "parameter"])?)?;
        let target = target(&value(&observed))?;
        let (values, width) = value(&predicted).rows()?;
        if values.len() != target.len() * width {
            return Err(invalid("a prediction for each row"));
        }
        loss.check_shape(&target, width)?;
        loss.check(&values, None)?;
        let mut influence = vec![];
        let score = loss.score(&target, Predicted { values: &values, width }, &mut influence);
        Ok(list!(loss = score, influence = influence))
    })
}

extendr_module! {
    mod scoring;
    fn loss_table;
    fn loss_score;
}
