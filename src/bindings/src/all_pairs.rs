//! Exact importance, from a native predictor or from predictions made in R.

use std::time::Instant;

use extendr_api::prelude::*;
use modelparts_engine::loss::Predicted;
use modelparts_engine::methods::all_pairs::{AllPairs, Exact, PartialSums};
use modelparts_engine::methods::permutation::questions;
use modelparts_engine::models::predictor::{Classes, Predictor, Profile};
use modelparts_engine::{Cancel, Result};

use crate::convert::{rows, value};
use crate::fault::reply;
use crate::handle::{held, held_mut, hold, Handle};
use crate::scoring::read_scoring;
use crate::statistics::describe_spreads;
use crate::workers::work;

/// One group's donors, and the sums over the rows predicted so far.
struct Grid {
    donors: Classes,
    counts: Vec<f64>,
    partial: PartialSums,
}

fn describe(results: Vec<Exact>) -> List {
    let (losses, spreads): (Vec<_>, Vec<_>) =
        results.into_iter().map(|Exact { loss, spread }| (loss, spread)).unzip();
    list!(loss = losses, spreads = describe_spreads(spreads))
}

#[extendr]
fn pairs_new(scoring: Robj, predicted: Robj) -> Robj {
    reply(|| {
        let (target, measures, units) = read_scoring(&value(&scoring))?;
        let (values, width) = value(&predicted).rows()?;
        let own = Predicted { values: &values, width };
        let pairs = AllPairs::new(&target, &measures, units, own)?;
        let partial = PartialSums::default();
        Ok(list!(full = pairs.full_losses(), handle = hold(pairs), sums = hold(partial)))
    })
}

/// Gives `job` the profile of `group`, or that of the baseline if there is no predictor.
fn with_profile<T: Send>(
    pairs: &Handle,
    predictor: &Robj,
    group: usize,
    threads: usize,
    job: impl FnOnce(&AllPairs, &dyn Profile, Option<usize>, &Cancel) -> Result<T> + Send,
) -> Result<T> {
    let pairs = held::<AllPairs>(pairs)?;
    let handle = value(predictor).present().map(|handle| handle.handle()).transpose()?;
    let predictor = handle.as_ref().map(held::<Box<dyn Predictor>>).transpose()?;
    work(threads, |cancel| match predictor {
        Some(predictor) => {
            let profile = predictor.profile(group - 1, predictor.donors(group - 1));
            job(pairs, profile.as_ref(), Some(group - 1), cancel)
        }
        None => job(pairs, &pairs.baseline(), None, cancel),
    })
}

#[extendr]
fn pairs_cost(pairs: Handle, predictor: Robj, group: usize, threads: usize) -> Robj {
    reply(|| {
        with_profile(&pairs, &predictor, group, threads, |pairs, profile, _, _| {
            Ok(pairs.cost(profile))
        })
    })
}

/// Goes on with `group` for about so many `seconds`. Its `results` are `NULL` until it is done.
/// `sums` holds the [`PartialSums`] between calls.
#[extendr]
fn pairs_advance(
    pairs: Handle,
    mut sums: Handle,
    predictor: Robj,
    group: usize,
    seconds: f64,
    threads: usize,
) -> Robj {
    reply(|| {
        let (partial, start) = (held_mut::<PartialSums>(&mut sums)?, Instant::now());
        let results =
            with_profile(&pairs, &predictor, group, threads, |pairs, profile, group, cancel| {
                // Each call makes the profile again, which must stay a small part of its time.
                let seconds = seconds * (1.0 + 40.0 * start.elapsed().as_secs_f64());
                let is_due = || start.elapsed().as_secs_f64() >= seconds;
                pairs.advance(partial, profile, group, is_due, cancel)
            })?;
        let progress = held::<AllPairs>(&pairs)?.progress(partial);
        Ok(list!(progress = progress, results = Nullable::from(results.map(describe))))
    })
}

/// One row for each distinct value of `columns`.
#[extendr]
fn distinct_rows(table: Robj, columns: Robj) -> Robj {
    reply(|| {
        Ok(rows(&questions::classes(&value(&table).table()?, &value(&columns).indices()?).examples))
    })
}

/// A grid of every row with each of [`distinct_rows`] as its donor.
#[extendr]
fn grid_new(table: Robj, columns: Robj) -> Robj {
    reply(|| {
        let donors = questions::classes(&value(&table).table()?, &value(&columns).indices()?);
        Ok(hold(Grid { counts: donors.totals(|_| 1.0), donors, partial: PartialSums::default() }))
    })
}

/// Adds the predictions for the next rows, each with every donor in turn.
#[extendr]
fn grid_add(pairs: Handle, mut grid: Handle, group: usize, predicted: Robj) -> Robj {
    reply(|| {
        let (grid, (values, _)) = (held_mut::<Grid>(&mut grid)?, value(&predicted).rows()?);
        held::<AllPairs>(&pairs)?.add(&mut grid.partial, &grid.counts, &values, Some(group - 1))
    })
}

#[extendr]
fn grid_results(pairs: Handle, mut grid: Handle) -> Robj {
    reply(|| {
        let grid = held_mut::<Grid>(&mut grid)?;
        Ok(describe(held::<AllPairs>(&pairs)?.finish(&grid.donors, &mut grid.partial)))
    })
}

extendr_module! {
    mod all_pairs;
    fn pairs_new;
    fn pairs_cost;
    fn pairs_advance;
    fn distinct_rows;
    fn grid_new;
    fn grid_add;
    fn grid_results;
}
