//! Finds the data column behind each feature, from one shuffle of every column.

use crate::data::Table;
use crate::error::valid_if;
use crate::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Constant,
    Column(usize),
    /// The feature follows no column, or more than one.
    Unknown,
}

/// A matrix product may round a row by its place. This share of a feature's range allows for that.
const ROUNDING: f64 = 1e-13;

fn same(a: f64, b: f64) -> bool {
    a == b || a.is_nan() && b.is_nan()
}

/// The origin of each feature. In row `i` of the data behind `shuffled`, column `j` came from row
/// `sources[j][i]` of the data behind `own`.
pub fn follow(own: &Table, shuffled: &Table, sources: &[Vec<u32>]) -> Result<Vec<Origin>> {
    let fits = |rows: &Vec<u32>| {
        rows.len() == shuffled.n_rows() && rows.iter().all(|&row| (row as usize) < own.n_rows())
    };
    valid_if(
        own.columns().len() == shuffled.columns().len()
            && shuffled.n_rows() > 0
            && sources.iter().all(fits),
        "the shuffled data do not match the original rows and columns",
    )?;
    let of_feature = |feature| origin(&own.dense(feature), &shuffled.dense(feature), sources);
    Ok((0..own.columns().len()).map(of_feature).collect())
}

fn origin(own: &[f64], shuffled: &[f64], sources: &[Vec<u32>]) -> Origin {
    let is_first = |value: &f64| same(*value, shuffled[0]);
    let n_like_first = shuffled.iter().filter(|value| is_first(value)).count();
    if n_like_first == shuffled.len() && own.iter().all(is_first) {
        return Origin::Constant;
    }
    // The rarer a row's value, the more columns it rules out, and the longer a scan would take to.
    let is_first_common = 2 * n_like_first > shuffled.len();
    let rare = shuffled.iter().position(|value| is_first(value) != is_first_common).unwrap_or(0);
    let finite = own.iter().copied().filter(|value| value.is_finite());
    let range = finite.clone().fold(f64::MIN, f64::max) - finite.fold(f64::MAX, f64::min);
    let is_near = |a: f64, b: f64| same(a, b) || (a - b).abs() / range.max(0.0) <= ROUNDING;
    let mut followed = sources.iter().enumerate().filter(|(_, rows)| {
        let agrees = |row: usize| is_near(shuffled[row], own[rows[row] as usize]);
        agrees(rare) && (0..rows.len()).all(agrees)
    });
    match (followed.next(), followed.next()) {
        (Some((column, _)), None) => Origin::Column(column),
        _ => Origin::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::plan::keyed;
    use crate::testing::{for_cases, table_of};

    /// Copies, rare dummies, a product and constants.
    fn features(data: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let dummy = |column: &Vec<f64>| column.iter().map(|&x| f64::from(x == 6.0)).collect();
        let product = data[0].iter().zip(&data[data.len() - 1]).map(|(a, b)| a * b).collect();
        let others = [product, vec![2.0; data[0].len()], vec![f64::NAN; data[0].len()]];
        data.iter().cloned().chain(data.iter().map(dummy)).chain(others).collect()
    }

    #[test]
    fn origins_equal_those_from_comparing_every_row_and_column() {
        for_cases(200, |case, stream| {
            let size = stream.random_range(1..=case.n_rows);
            let sources: Vec<Vec<u32>> =
                case.columns.iter().map(|_| keyed::sample(stream, case.n_rows, size)).collect();
            let take = |(column, rows): (&Vec<f64>, &Vec<u32>)| -> Vec<f64> {
                rows.iter().map(|&row| column[row as usize]).collect()
            };
            let data: Vec<_> = case.columns.iter().zip(&sources).map(take).collect();
            let (own, shuffled) = (features(&case.columns), features(&data));
            let expected = own.iter().zip(&shuffled).map(|(own, shuffled)| {
                let follows = |&column: &usize| {
                    take((own, &sources[column])).iter().zip(shuffled).all(|(&a, &b)| same(a, b))
                };
                match (0..sources.len()).filter(follows).collect::<Vec<_>>()[..] {
                    _ if own.iter().chain(shuffled).all(|&x| same(x, own[0])) => Origin::Constant,
                    [column] => Origin::Column(column),
                    _ => Origin::Unknown,
                }
            });
            let found = follow(&table_of(&own), &table_of(&shuffled), &sources).unwrap();
            assert_eq!(found, expected.collect::<Vec<_>>());
        });
    }
}
