//! Sampled Shapley values.

use extendr_api::prelude::*;
use modelparts_engine::loss::Predicted;
use modelparts_engine::methods::walks::{Background, Walks};

use crate::convert::{matrix, rows, value};
use crate::fault::reply;
use crate::handle::{held, hold, Handle};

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
        let spec = value(&background).record(&["predicted", "shares", "is_sample"])?;
        let background = Background {
            predicted: &spec.get("predicted")?.rows()?.0,
            shares: &spec.get("shares")?.numbers()?,
            is_sample: spec.get("is_sample")?.flag()?,
        };
        let (values, width) = value(&mixed).rows()?;
        let (values, std_errors) = held::<Walks>(&walks)?.attribute(
            own,
            &background,
            Predicted { values: &values, width },
        );
        Ok(list!(values = matrix(values.t()), std_error = matrix(std_errors.t())))
    })
}

extendr_module! {
    mod walks;
    fn walks_new;
    fn walks_sources;
    fn walks_attribute;
}
