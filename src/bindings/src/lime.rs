//! Local linear explanations.

use extendr_api::prelude::*;
use modelparts_engine::methods::lime::{
    Candidate, Compressed, Lime, LocalFit, Neighbourhood, Question, Role,
};
use modelparts_engine::Result;

use crate::convert::{indices, value};
use crate::fault::{invalid, reply};
use crate::handle::{held, hold, Handle};
use crate::workers::work;

/// The questions numbered `at`: those about some `candidates`, or else the neighbours themselves.
fn questions(around: &Neighbourhood, candidates: &Robj, at: &Robj) -> Result<Vec<Question>> {
    let at = value(at).indices()?.into_iter();
    let Some(candidates) = value(candidates).present() else {
        return Ok(at.map(|at| Question { neighbour: Some(at), change: None }).collect());
    };
    let all = around.questions(held::<Vec<Candidate>>(&candidates.handle()?)?);
    at.map(|at| {
        all.get(at).copied().ok_or_else(|| invalid("the number of one of LIME's sampled rows"))
    })
    .collect()
}

/// The first `n_donors` rows of `table` are the data, and the others are the rows to explain.
#[extendr]
fn lime_new(
    table: Robj,
    roles: Robj,
    n_donors: usize,
    bandwidth: f64,
    seed: f64,
    threads: usize,
) -> Robj {
    reply(|| {
        let table = value(&table).table()?;
        let role = |at: usize| [Role::Number, Role::Level, Role::Constant].get(at).copied();
        let roles: Option<Vec<Role>> = value(&roles).indices()?.into_iter().map(role).collect();
        let (roles, seed) =
            (roles.ok_or_else(|| invalid("a role for each column"))?, seed as i64 as u64);
        work(threads, |cancel| Lime::new(&table, &roles, n_donors, bandwidth, seed, cancel))
            .map(hold)
    })
}

/// A row's neighbourhood, the `columns` that move in it, and a sparse neighbour's `n_stored`.
#[extendr]
fn lime_around(lime: Handle, table: Robj, row: usize) -> Robj {
    reply(|| {
        let table = value(&table).table()?;
        let around = held::<Lime>(&lime)?.around(&table, row - 1);
        Ok(list!(
            columns = indices(around.moves.iter().map(|moves| moves.column)),
            n_stored = around.stored_values(&table),
            handle = hold(around)
        ))
    })
}

/// For the moving columns numbered `wanted`, the row that gives each question its value.
#[extendr]
fn lime_sources(around: Handle, candidates: Robj, at: Robj, wanted: Robj) -> Robj {
    reply(|| {
        let around = held::<Neighbourhood>(&around)?;
        let questions = questions(around, &candidates, &at)?;
        let sources = |at: usize| {
            indices(around.sources(&around.moves[at], &questions).map(|row| row as usize))
        };
        Ok(List::from_values(value(&wanted).indices()?.into_iter().map(sources)))
    })
}

/// The questions as the `i`, `p` and `x` of a `dgCMatrix`.
#[extendr]
fn lime_sparse(around: Handle, candidates: Robj, at: Robj, table: Robj) -> Robj {
    reply(|| {
        let around = held::<Neighbourhood>(&around)?;
        let Compressed { rows, starts, values } =
            around.compressed(&value(&table).table()?, &questions(around, &candidates, &at)?);
        Ok(list!(i = rows, p = starts, x = values))
    })
}

#[extendr]
fn lime_candidates(
    lime: Handle,
    table: Robj,
    around: Handle,
    predicted: &[f64],
    size: usize,
    threads: usize,
) -> Robj {
    reply(|| {
        let (lime, around) = (held::<Lime>(&lime)?, held::<Neighbourhood>(&around)?);
        let table = value(&table).table()?;
        let found =
            work(threads, |cancel| lime.candidates(&table, around, predicted, size, cancel))?;
        Ok(list!(n_questions = around.questions(&found).len() as f64, handle = hold(found)))
    })
}

#[extendr]
fn lime_fit(
    around: Handle,
    candidates: Handle,
    predicted: &[f64],
    answers: &[f64],
    own: f64,
    most: usize,
) -> Robj {
    reply(|| {
        let candidates = held::<Vec<Candidate>>(&candidates)?;
        let LocalFit { terms, intercept, r_squared } =
            held::<Neighbourhood>(&around)?.fit(candidates, predicted, answers, own, most);
        Ok(list!(
            column = indices(terms.iter().map(|term| term.column)),
            weight = terms.iter().map(|term| term.weight).collect_robj(),
            effect = terms.iter().map(|term| term.effect).collect_robj(),
            contribution = terms.iter().map(|term| term.contribution).collect_robj(),
            intercept = intercept,
            r_squared = r_squared
        ))
    })
}

extendr_module! {
    mod lime;
    fn lime_new;
    fn lime_around;
    fn lime_sources;
    fn lime_sparse;
    fn lime_candidates;
    fn lime_fit;
}
