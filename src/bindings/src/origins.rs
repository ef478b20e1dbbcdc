//! Which data column each feature is made from.

use extendr_api::prelude::*;
use modelparts_engine::origins::{follow, Origin};

use crate::convert::{value, Value};
use crate::fault::reply;

/// For each feature, the one column whose `sources` it follows, 0 if it is constant, or else `NA`.
#[extendr]
fn follow_sources(own: Robj, shuffled: Robj, sources: Robj) -> Robj {
    reply(|| {
        let sources = value(&sources).each(Value::row_indices)?;
        let origins = follow(&value(&own).table()?, &value(&shuffled).table()?, &sources)?;
        let code = |origin: Origin| match origin {
            Origin::Constant => Rint::from(0),
            Origin::Column(column) => Rint::from(column as i32 + 1),
            Origin::Unknown => Rint::na(),
        };
        Ok(origins.into_iter().map(code).collect::<Integers>())
    })
}

extendr_module! {
    mod origins;
    fn follow_sources;
}
