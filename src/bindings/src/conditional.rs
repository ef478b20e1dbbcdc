//! The samplers of conditional permutation. They pass through R as plain vectors, so that they can
//! travel to workers.

use std::sync::Arc;
use std::time::Instant;

use extendr_api::prelude::*;
use modelparts_engine::methods::conditional::{samplers, Given, Sampler, Variable};
use modelparts_engine::plan::{Neighbourhoods, Shift};
use modelparts_engine::{memory, Result};

use crate::allocate::vector;
use crate::convert::{rows, value, Value};
use crate::fault::{invalid, reply};
use crate::handle::{held, held_mut, hold, Handle};
use crate::statistics::coded;
use crate::workers::work;

/// The variables of `table`, ready for [`conditional_given`].
#[extendr]
fn conditional_variables(table: Robj, is_categorical: Robj, threads: usize) -> Robj {
    reply(|| {
        let (table, is_categorical) = (value(&table).table()?, value(&is_categorical).flags()?);
        let variables = work(threads, |cancel| {
            let coded = coded(&table, &is_categorical, cancel)?;
            memory::check_room(8 * table.n_rows() * (coded.len() + 1))?;
            let variable = |(at, coded)| Variable::new(&table, at, coded);
            Ok(coded.into_iter().enumerate().map(variable).collect::<Vec<_>>())
        })?;
        Ok(hold(variables))
    })
}

/// Takes the variables out of some `parts`, and prepares what all their samplers share.
#[extendr]
fn conditional_given(parts: Robj, target: Robj, is_categorical: Robj, threads: usize) -> Robj {
    reply(|| {
        let mut variables = vec![];
        for part in value(&parts).items()? {
            variables.append(held_mut::<Vec<Variable>>(&mut part.handle()?)?);
        }
        let (target, is_categorical) = (value(&target).table()?, value(&is_categorical).flags()?);
        let given = work(threads, |cancel| {
            let target = coded(&target, &is_categorical, cancel)?.pop();
            Given::new(variables, &target.ok_or_else(|| invalid("a target"))?, cancel)
        })?;
        Ok(hold(given))
    })
}

/// Samplers for as many of the first `groups` as take about so many `seconds`.
#[extendr]
fn conditional_samplers(
    given: Handle,
    groups: Robj,
    sample_size: usize,
    seconds: f64,
    threads: usize,
) -> Robj {
    let numbers = |values: Vec<f64>| vector(values.into_iter());
    let describe = |Sampler { neighbourhoods, mismatch, overfit }: Sampler| {
        let shift = neighbourhoods
            .shift
            .map(|x| list!(values = numbers(x.values), trend = numbers(x.trend)));
        let leaves = rows(&neighbourhoods.leaves);
        let neighbourhoods = list!(leaves = leaves, shift = Nullable::from(shift));
        list!(neighbourhoods = neighbourhoods, mismatch = mismatch, overfit = overfit)
    };
    reply(|| {
        let (given, groups) = (held::<Given>(&given)?, value(&groups).index_lists()?);
        let start = Instant::now();
        let is_due = || start.elapsed().as_secs_f64() >= seconds;
        let found = work(threads, |cancel| samplers(given, &groups, sample_size, is_due, cancel))?;
        Ok(List::from_values(found.into_iter().map(describe)))
    })
}

/// One group's neighbourhoods, as `conditional_samplers` gave them. `NULL` is a plain shuffle.
pub fn read_neighbourhoods(spec: &Value) -> Result<Option<Arc<Neighbourhoods>>> {
    let shift = |spec: &Value| {
        let spec = spec.record(&["values", "trend"])?;
        Ok(Shift { values: spec.get("values")?.numbers()?, trend: spec.get("trend")?.numbers()? })
    };
    if spec.robj().is_null() {
        return Ok(None);
    }
    let spec = spec.record(&["leaves", "shift"])?;
    let (leaves, shift) = (spec.get("leaves")?.row_indices()?, spec.optional("shift", shift)?);
    Ok(Some(Arc::new(Neighbourhoods { leaves, shift })))
}

extendr_module! {
    mod conditional;
    fn conditional_variables;
    fn conditional_given;
    fn conditional_samplers;
}
