//! A damaged model must be refused or be usable: no panic, no hang and no huge allocation.
//!
//! `MODELPARTS_FUZZ=1000000 cargo test --test readers` tries more mutations of each format.

mod dumps;
mod peak;

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

use modelparts_engine::data::{Column, Table};
use modelparts_engine::formats::{lightgbm, xgboost};
use modelparts_engine::methods::shapley::{Averaged, Method};
use modelparts_engine::models::attribution::{Known, Part, Players};
use modelparts_engine::plan::keyed::{self, Stream};
use modelparts_engine::{Cancel, FittedModel, Result};
use rand::seq::IndexedRandom;
use rand::Rng;

use dumps::Json;

const N_ROWS: usize = 40;
const MAX_BYTES: usize = 8 << 20;
/// A header may declare up to ten million features, each of which gets a gain and some flags.
const MAX_HEADER_BYTES: usize = 160 << 20;

#[rustfmt::skip]
const ODD_NUMBERS: [f64; 24] = [
    0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 4.0, 5.0, 7.0, 0.5, 255.0, 65_536.0, 99_999.0,
    9_999_999.0, 2_147_483_647.0, -2_147_483_648.0, 1.8446744073709552e19, 3e38, 1e308, 1e-320,
    f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

/// Asks a model all that the methods do. Any answer may be an error.
fn exercise(model: &FittedModel) -> Result<()> {
    let (cancel, n_features) = (&Cancel::default(), model.used_features().len());
    if n_features > 300 {
        return Ok(());
    }
    let value = |at: usize| if at % 3 == 0 { ODD_NUMBERS[at / 3 % 24] } else { (at % 5) as f64 };
    let values: Vec<f64> = (0..N_ROWS * n_features).map(value).collect();
    let table = Table::new(N_ROWS, values.chunks(N_ROWS).map(Column::Real).collect())?;
    model.model().boundaries();
    model.predict(&table, 0, cancel)?;
    let rows = || 0..N_ROWS as u32;
    for last_bits_matter in [false, true] {
        let groups = vec![vec![0], (0..n_features).collect()];
        let bound = model.bind(&table, groups, last_bits_matter, cancel)?;
        for group in 0..2 {
            let shuffle = Some((group, rows().rev().collect()));
            bound.predict_rows(N_ROWS, rows().collect(), shuffle, cancel)?;
            bound.profile(group, bound.donors(group)).predict(0..1, cancel)?;
        }
    }
    let players = Players { of_feature: (0..n_features).collect(), count: n_features };
    let shares = [1.0 / N_ROWS as f64; N_ROWS];
    let averaged = Averaged::new(model, &table, &shares, 0..N_ROWS)?;
    averaged.shapley_values(Method::Marginal, &players, Part::WHOLE, cancel)?;
    averaged.partial_dependence(&[(vec![0], Known::Group)], cancel)?;
    averaged.shapley_values(Method::TreePath, &players, Part::WHOLE, cancel).map(drop)
}

/// Whether the model could be read, or else what went wrong that never should.
fn check(read: impl FnOnce() -> Result<FittedModel>) -> std::result::Result<bool, String> {
    // The peak is that of the whole process.
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
    let attempt = || {
        let (model, reading) = peak::measure(read);
        let using = peak::measure(|| model.as_ref().map(exercise).is_ok()).1;
        let declared = model.as_ref().map_or(MAX_HEADER_BYTES, |x| 16 * x.used_features().len());
        match reading.saturating_sub(declared).max(using) {
            bytes if bytes > MAX_BYTES => Err(format!("it took {} MB", bytes >> 20)),
            _ => Ok(model.is_ok()),
        }
    };
    catch_unwind(AssertUnwindSafe(attempt)).unwrap_or(Err("it panicked".into()))
}

/// `read` damages the dump of a number in so many places, and reads it.
fn fuzz(name: &str, read: impl Fn(usize, usize, &mut Stream) -> Result<FittedModel>) {
    let count = std::env::var("MODELPARTS_FUZZ").map_or(3_000, |count| count.parse().unwrap());
    let (mut n_read, mut faults) = (0, vec![]);
    for number in 0..count {
        let stream = &mut keyed::stream(1, number, name);
        let n_changes = if number < 6 { 0 } else { stream.random_range(1..5) };
        match check(|| read(number, n_changes, stream)) {
            Ok(false) if n_changes == 0 => faults.push(format!("{number} is intact but refused")),
            Ok(is_read) => n_read += usize::from(is_read),
            Err(fault) => faults.push(format!("{number}: {fault}")),
        }
    }
    assert!(
        faults.is_empty(),
        "{} cases, first {:?}",
        faults.len(),
        &faults[..faults.len().min(9)]
    );
    assert!(n_read > count / 10, "too few mutations get past the reader");
}

fn odd_number(stream: &mut Stream) -> f64 {
    *ODD_NUMBERS.choose(stream).unwrap()
}

/// Replaces, removes or repeats an item, or cuts off the rest.
fn damage<T: Clone>(items: &mut Vec<T>, new: T, stream: &mut Stream) {
    let at = stream.random_range(0..items.len().max(1));
    match stream.random_range(0..12) {
        _ if items.is_empty() => items.push(new),
        0 => items.truncate(at),
        1 => drop(items.remove(at)),
        2 => items.insert(at, items[at].clone()),
        _ => items[at] = new,
    }
}

#[test]
fn damaged_xgboost_dumps_are_refused_or_usable() {
    let kinds = [
        ("gbtree", "reg:squarederror", 1),
        ("gbtree", "multi:softprob", 3),
        ("dart", "binary:logistic", 1),
        ("vectors", "reg:squarederror", 2),
        ("gblinear", "count:poisson", 1),
        ("gblinear", "multi:softprob", 2),
    ];
    fuzz("xgboost", |number, n_changes, stream| {
        let (kind, objective, n_outputs) = kinds[number % kinds.len()];
        let mut dump = dumps::xgboost(kind, objective, n_outputs);
        let n_of_bytes = if stream.random_bool(0.3) { n_changes } else { 0 };
        for _ in n_of_bytes..n_changes {
            let mut leaves = dump.leaves("");
            match leaves.swap_remove(stream.random_range(0..leaves.len())).1 {
                Json::Numbers(_, values) => damage(values, odd_number(stream), stream),
                text => *text = Json::Text(odd_number(stream).to_string()),
            }
        }
        let mut bytes = dump.bytes();
        for _ in 0..n_of_bytes {
            let new = [stream.random(), *b"[{}$#SLUidD\0\x7f\xff".choose(stream).unwrap()];
            damage(&mut bytes, *new.choose(stream).unwrap(), stream);
        }
        Ok(xgboost::read(&bytes)?.model)
    });
}

#[test]
fn damaged_lightgbm_dumps_are_refused_or_usable() {
    let kinds = [("regression", 1), ("binary sigmoid:1", 1), ("multiclass\naverage_output", 3)];
    fuzz("lightgbm", |number, n_changes, stream| {
        let (objective, n_outputs) = kinds[number % kinds.len()];
        let text = dumps::lightgbm(objective, n_outputs);
        let mut words: Vec<String> =
            text.split_inclusive([' ', '=', ':', '\n']).map(Into::into).collect();
        for _ in 0..n_changes {
            let (at, new) = (stream.random_range(0..words.len().max(1)), odd_number(stream));
            match words.get(at).and_then(|word| word.chars().last()) {
                Some(end @ (' ' | '\n')) => words[at] = format!("{new}{end}"),
                _ if stream.random_bool(0.3) => damage(&mut words, format!("{new} "), stream),
                _ => {}
            }
        }
        Ok(lightgbm::read(&words.concat())?.model)
    });
}

#[test]
fn damaged_node_tables_are_refused_or_usable() {
    fuzz("nodes", |number, n_changes, stream| {
        let mut fields = dumps::node_fields();
        for _ in 0..n_changes {
            damage(&mut fields[stream.random_range(0..9)], odd_number(stream), stream);
        }
        dumps::read_nodes(&fields, number)
    });
}

#[test]
fn a_header_cannot_claim_outputs_that_no_tree_feeds() {
    let text = dumps::lightgbm("regression", 1).replace("iteration=1", "iteration=99999");
    assert_eq!(check(|| Ok(lightgbm::read(&text)?.model)), Ok(false));
    assert_eq!(check(|| xgboost_with("num_class", Json::Text("99999".into()))), Ok(false));
}

#[test]
fn one_huge_level_code_takes_no_memory() {
    let levels = Json::Numbers(b'l', vec![0.0, 9_999_999.0]);
    assert_eq!(check(|| xgboost_with("categories", levels)), Ok(false));
}

fn xgboost_with(key: &str, value: Json) -> Result<FittedModel> {
    let mut dump = dumps::xgboost("gbtree", "reg:squarederror", 1);
    for (_, leaf) in dump.leaves("").into_iter().filter(|leaf| leaf.0 == key) {
        *leaf = value.clone();
    }
    Ok(xgboost::read(&dump.bytes())?.model)
}
