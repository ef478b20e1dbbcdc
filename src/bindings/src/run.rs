//! A permutation run, advanced batch by batch from a loop in R.

use std::sync::Arc;

use extendr_api::prelude::*;
use extendr_ffi::{GetRNGstate, PutRNGstate, R_unif_index, Rf_runif};
use modelparts_engine::loss::Predicted;
use modelparts_engine::methods::permutation::questions::{EqualRows, Questions};
use modelparts_engine::methods::permutation::run::{all_predictions, Run, Source};
use modelparts_engine::methods::permutation::scoreboard::{Scoreboard, Scores};
use modelparts_engine::models::predictor::{Answers, Predictor};
use modelparts_engine::plan::{
    Batch, Batching, Design, Generator, Group, Plan, PredictDraw, Round, Stratum, Twister,
};
use modelparts_engine::{memory, Cancel, Result};

use crate::conditional::read_neighbourhoods;
use crate::convert::{indices, matrix, matrix_of_rows, rows, value, Value};
use crate::fault::{invalid, reply};
use crate::handle::{held, held_mut, hold, Handle};
use crate::record::Record;
use crate::scoring::read_scoring;
use crate::statistics::describe_spreads;
use crate::workers::work;

/// R's own generator, whose state is loaded for as long as this lives. It cannot leave R's thread.
struct RGenerator(std::marker::PhantomData<*const ()>);

impl RGenerator {
    fn load() -> Self {
        // SAFETY: called on R's thread.
        unsafe { GetRNGstate() };
        Self(std::marker::PhantomData)
    }
}

impl Drop for RGenerator {
    fn drop(&mut self) {
        // SAFETY: the type is not `Send`, so this is R's thread.
        unsafe { PutRNGstate() };
    }
}

impl Generator for RGenerator {
    fn index(&mut self, n: u32) -> u32 {
        // SAFETY: this is R's thread, and the state is loaded.
        unsafe { R_unif_index(f64::from(n)) as u32 }
    }

    fn skip_uniform(&mut self) {
        // SAFETY: as above.
        unsafe { Rf_runif(0.0, 1.0) };
    }
}

/// 0 stands for one uniform, and `n` for `sample.int(n, 1)`.
fn predict_draw(code: f64) -> Result<PredictDraw> {
    match code as u32 {
        n if f64::from(n) != code => {
            Err(invalid("a whole number for each random draw of the predict function"))
        }
        0 => Ok(PredictDraw::Uniform),
        n => Ok(PredictDraw::Index(n)),
    }
}

/// What a run copies for each row of the data: its target, weight, codes and number.
const ROW_BYTES: usize = 40;

/// A question, and its entry among the distinct ones.
const QUESTION_BYTES: usize = 64;

/// The rows that a batch has predicted.
fn n_cells(batch: &Batch) -> usize {
    batch.rounds.len() * batch.rounds[0].rows.len() * (batch.groups.len() + 1)
}

const PLAN_FIELDS: &[&str] = &[
    "n_rows",
    "sample_size",
    "rounds",
    "keys",
    "active",
    "strata",
    "neighbourhoods",
    "predict_draws",
    "predicts_first",
    "seed",
    "twister",
    "batch",
    "variance_bytes",
];

fn groups(plan: &Record) -> Result<Vec<Group>> {
    let (keys, active) = (plan.get("keys")?, plan.get("active")?.flags()?);
    let names = keys.robj().as_string_vector().filter(|names| names.len() == active.len());
    let names = names.ok_or_else(|| keys.expected("a string for each group"))?;
    Ok(names.into_iter().zip(active).map(|(key, active)| Group { key, active }).collect())
}

fn stratum(spec: &Value) -> Result<Stratum> {
    let spec = spec.record(&["rows", "size"])?;
    Ok(Stratum { rows: spec.get("rows")?.row_indices()?, size: spec.get("size")?.count()? })
}

fn batching(spec: &Value) -> Result<Batching> {
    let spec = spec.record(&["cells", "rounds"])?;
    Ok(Batching::Bounded {
        cells: spec.get("cells")?.count()?,
        rounds: spec.get("rounds")?.count()?,
    })
}

fn design(plan: &Record) -> Result<Design> {
    let neighbourhoods = |spec: &Value| spec.each(read_neighbourhoods);
    let draws = plan.optional("predict_draws", Value::numbers)?.unwrap_or_default();
    Ok(Design {
        n_rows: plan.get("n_rows")?.count()?,
        sample_size: plan.get("sample_size")?.count()?,
        rounds: plan.get("rounds")?.count()?,
        groups: groups(plan)?,
        strata: plan.optional("strata", |strata| strata.each(stratum))?.unwrap_or_default(),
        neighbourhoods: plan.optional("neighbourhoods", neighbourhoods)?.unwrap_or_default(),
        predict_draws: draws.into_iter().map(predict_draw).collect::<Result<_>>()?,
        predicts_first: plan.get("predicts_first")?.flag()?,
        batching: plan.optional("batch", batching)?.unwrap_or(Batching::Stepwise),
    })
}

/// Draws come from `seed` if it is given, or else from the `twister` state, or else from R.
fn source(plan: &Record) -> Result<Source> {
    let twister = |saved: &Value| {
        Twister::from_saved(
            saved.robj().as_integer_slice().ok_or_else(|| saved.expected("integers"))?,
        )
    };
    Ok(match (plan.optional("seed", Value::number)?, plan.optional("twister", twister)?) {
        (Some(seed), _) => Source::Keyed(seed as i64 as u64),
        (None, Some(twister)) => Source::Twister(Box::new(twister)),
        (None, None) => Source::External,
    })
}

#[extendr]
fn run_new(plan: Robj, scoring: Robj) -> Robj {
    reply(|| {
        let plan = value(&plan).record(PLAN_FIELDS)?;
        memory::check_room(ROW_BYTES * plan.get("n_rows")?.count()?)?;
        let (design, (target, measures, units)) = (design(&plan)?, read_scoring(&value(&scoring))?);
        let variance_bytes = plan.get("variance_bytes")?.count()?;
        let scoreboard = Scoreboard::new(target, measures, units, &design, variance_bytes);
        Ok(hold(Run::new(Plan::new(design)?, source(&plan)?, scoreboard)))
    })
}

/// About the bytes that the run will come to hold for its standard errors.
#[extendr]
fn run_share_bytes(run: Handle) -> Robj {
    reply(|| Ok(held::<Run>(&run)?.scoreboard().share_bytes() as f64))
}

/// Moves to the next batch, if there is one. Its `frame` is `NULL` if that is the last batch's.
#[extendr]
fn run_advance(mut run: Handle, threads: usize) -> Robj {
    reply(|| {
        let run = held_mut::<Run>(&mut run)?;
        let last_frame = run.batch().ok().map(|batch| batch.frame.clone());
        let has_batch = match run.source() {
            Source::External => run.advance(Some(&mut RGenerator::load()), &Cancel::default()),
            _ if run.is_drawn() => run.advance(None, &Cancel::default()),
            _ => work(threads, |cancel| run.advance(None, cancel)),
        }?;
        let describe = |batch: &Batch| {
            let is_new = !last_frame.is_some_and(|last| Arc::ptr_eq(&last, &batch.frame));
            list!(
                frame = Nullable::from(is_new.then(|| rows(&batch.frame))),
                groups = indices(batch.groups.iter().copied()),
                opens = batch.rounds[0].opens,
                progress = batch.progress
            )
        };
        Ok(Nullable::from(has_batch.then(|| run.batch().map(describe)).transpose()?))
    })
}

/// The current batch's rounds, for losses that are computed in R.
#[extendr]
fn run_rounds(run: Handle) -> Robj {
    let describe = |round: &Round| {
        let baseline = Nullable::from(round.baseline.as_deref().map(rows));
        list!(
            index = round.index as i32 + 1,
            rows = rows(&round.rows),
            baseline = baseline,
            donors = List::from_values((0..round.donors.len()).map(|at| rows(round.partners(at))))
        )
    };
    reply(|| Ok(List::from_values(held::<Run>(&run)?.batch()?.rounds.iter().map(describe))))
}

/// Scores the current batch and, if `keep`, returns its predictions as matrices.
fn score(
    run: &mut Handle,
    keep: bool,
    threads: usize,
    answer: impl FnOnce(&Batch, &Cancel, &mut dyn FnMut(&dyn Answers) -> Result<()>) -> Result<()>
        + Send,
) -> Result<List> {
    let (run, mut kept, mut width) = (held_mut::<Run>(run)?, vec![], 1);
    work(threads, |cancel| {
        run.score(cancel, |batch, scoreboard| {
            answer(batch, cancel, &mut |answers| {
                if keep {
                    memory::check_room(8 * answers.width() * n_cells(batch))?;
                    (kept, width) = (all_predictions(batch, answers)?, answers.width());
                }
                scoreboard.record(batch, answers, cancel)
            })
        })
    })?;
    Ok(List::from_values(kept.into_iter().map(|values| matrix_of_rows(&values, width))))
}

#[extendr]
fn run_native(mut run: Handle, predictor: Handle, keep: bool, threads: usize) -> Robj {
    reply(|| {
        let predictor = held::<Box<dyn Predictor>>(&predictor)?;
        score(&mut run, keep, threads, |batch, cancel, record| {
            record(predictor.answer(batch, cancel)?.as_ref())
        })
    })
}

/// The current batch's predictions, in the order in which `run_questions` lists every row.
#[extendr]
fn run_predict(run: Handle, predictor: Handle, threads: usize) -> Robj {
    reply(|| {
        let batch = held::<Run>(&run)?.batch()?;
        let predictor = held::<Box<dyn Predictor>>(&predictor)?;
        let (values, width) = work(threads, |cancel| {
            let answers = predictor.answer(batch, cancel)?;
            memory::check_room(16 * answers.width() * n_cells(batch))?;
            Ok((Questions::answer_every(batch, answers.as_ref()), answers.width()))
        })?;
        Ok(matrix_of_rows(&values, width))
    })
}

/// The predictions for some of a frame's rows, with any `group` taken from the `donors`.
#[extendr]
fn bound_predict(
    predictor: Handle,
    n_rows: usize,
    rows: Robj,
    group: Robj,
    donors: Robj,
    threads: usize,
) -> Robj {
    reply(|| {
        let predictor = held::<Box<dyn Predictor>>(&predictor)?;
        let rows = value(&rows).row_indices()?;
        let shuffle = match value(&group).present() {
            Some(group) => Some((group.count()?.wrapping_sub(1), value(&donors).row_indices()?)),
            None => None,
        };
        let (values, width) =
            work(threads, |cancel| predictor.predict_rows(n_rows, rows, shuffle, cancel))?;
        Ok(matrix_of_rows(&values, width))
    })
}

#[extendr]
fn equal_rows_new(frame: Robj) -> Robj {
    reply(|| {
        let frame = value(&frame).table()?;
        memory::check_room(QUESTION_BYTES * frame.n_rows())?;
        Ok(hold(EqualRows::new(&frame)))
    })
}

/// The rows that the current batch needs predicted: the distinct ones if the frame's `equal_rows`
/// are given.
#[extendr]
fn run_questions(run: Handle, frame: Robj, equal_rows: Robj, groups: Robj) -> Robj {
    reply(|| {
        let (batch, groups) = (held::<Run>(&run)?.batch()?, value(&groups).index_lists()?);
        memory::check_room(QUESTION_BYTES * n_cells(batch))?;
        let questions = match value(&equal_rows).present() {
            Some(equal_rows) => Questions::distinct(
                batch,
                &value(&frame).table()?,
                held(&equal_rows.handle()?)?,
                &groups,
            ),
            None => Questions::every(batch),
        };
        let asked = questions.asked.iter();
        let group = asked
            .clone()
            .map(|asked| asked.group.map_or(0, |group| group as i32 + 1))
            .collect_robj();
        let row = indices(asked.clone().map(|asked| asked.row as usize));
        let donor = indices(asked.map(|asked| asked.donor as usize));
        Ok(list!(group = group, row = row, donor = donor, handle = hold(questions)))
    })
}

#[extendr]
fn run_answer(
    mut run: Handle,
    questions: Handle,
    predicted: Robj,
    keep: bool,
    threads: usize,
) -> Robj {
    reply(|| {
        let (values, width) = value(&predicted).rows()?;
        let answers =
            held::<Questions>(&questions)?.answered(Predicted { values: &values, width })?;
        score(&mut run, keep, threads, |_, _, record| record(&answers))
    })
}

/// Each measure's scores, and the state in which the run left its copy of R's generator.
#[extendr]
fn run_results(run: Handle) -> Robj {
    let describe = |Scores { full, baseline, permuted, spreads }: Scores| {
        list!(
            full = full,
            baseline = baseline,
            permuted = matrix(permuted.view()),
            spreads = describe_spreads(spreads)
        )
    };
    reply(|| {
        let run = held::<Run>(&run)?;
        let twister = match run.source() {
            Source::Twister(twister) => Some(twister.saved()),
            _ => None,
        };
        let scores = List::from_values(run.scoreboard().scores().map(describe));
        Ok(list!(scores = scores, twister = Nullable::from(twister)))
    })
}

extendr_module! {
    mod run;
    fn run_new;
    fn run_share_bytes;
    fn run_advance;
    fn run_rounds;
    fn run_native;
    fn run_predict;
    fn bound_predict;
    fn equal_rows_new;
    fn run_questions;
    fn run_answer;
    fn run_results;
}
