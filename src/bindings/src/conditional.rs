//! The samplers of conditional permutation. They pass through R as plain vectors, so that they can
//! travel to workers.

use std::sync::Arc;

use extendr_api::prelude::*;
use modelparts_engine::methods::conditional::{samplers, Sampler, Variable};
use modelparts_engine::plan::{Neighbourhoods, Shift};
use modelparts_engine::Result;

use crate::convert::{rows, value, Value};
use crate::fault::reply;
use crate::statistics::coded;
use crate::workers::work;

/// A sampler for each group. The last column of `table` is the target.
#[extendr]
fn conditional_samplers(
    table: Robj,
    is_categorical: Robj,
    groups: Robj,
    sample_size: usize,
    threads: usize,
) -> Robj {
    let describe = |Sampler { neighbourhoods, mismatch, overfit }: Sampler| {
        let shift = neighbourhoods.shift.map(|x| list!(values = x.values, trend = x.trend));
        let leaves = rows(&neighbourhoods.leaves);
        let neighbourhoods = list!(leaves = leaves, shift = Nullable::from(shift));
        list!(neighbourhoods = neighbourhoods, mismatch = mismatch, overfit = overfit)
    };
    reply(|| {
        let (table, is_categorical) = (value(&table).table()?, value(&is_categorical).flags()?);
        let groups = value(&groups).index_lists()?;
        let found = work(threads, |cancel| {
            let mut coded = coded(&table, &is_categorical, cancel)?;
            let Some(target) = coded.pop() else { return Ok(vec![]) };
            let variables: Vec<Variable> = (table.columns().iter().zip(coded))
                .map(|(&values, coded)| Variable::new(values, coded))
                .collect();
            samplers(&variables, &groups, &target, sample_size, cancel)
        })?;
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
    fn conditional_samplers;
}
