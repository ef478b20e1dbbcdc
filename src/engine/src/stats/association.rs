//! How strongly columns of any kind go together, from 0 to 1.

use ndarray::{s, Array2, Axis};
use rayon::prelude::*;

use crate::stats::coded::Coded;
use crate::{Cancel, Result};

/// Rows that enter one matrix product, and columns that one task multiplies.
const TILE: usize = 256;

/// Spearman's correlation between numeric columns, the correlation ratio of the ranks between a
/// numeric and a categorical one, and Cramér's V between categorical ones. The last two are
/// corrected for what many levels give by chance.
pub fn associations(columns: &[Coded], cancel: &Cancel) -> Result<Array2<f64>> {
    let ranks: Vec<Option<Vec<f64>>> = columns
        .iter()
        .map(|column| column.is_numeric().then(|| column.standardise(column.ranks())).flatten())
        .collect();
    let mut matrix = rank_correlations(columns, &ranks, cancel)?;
    let categorical: Vec<usize> =
        (0..columns.len()).filter(|&at| !columns[at].is_numeric()).collect();
    let rows = categorical.par_iter().map(|&at| {
        let against = |(other, ranks): (&Coded, &Option<Vec<f64>>)| match ranks {
            Some(ranks) => correlation_ratio(&columns[at], &other.expand(ranks)),
            None if other.is_numeric() => 0.0,
            None => cramers_v(&columns[at], other),
        };
        cancel
            .check()
            .map(|()| columns.iter().zip(&ranks).map(against).collect::<ndarray::Array1<f64>>())
    });
    for (&at, row) in categorical.iter().zip(rows.collect::<Result<Vec<_>>>()?) {
        matrix.row_mut(at).assign(&row);
        matrix.column_mut(at).assign(&row);
    }
    matrix.diag_mut().fill(1.0);
    Ok(matrix)
}

fn rank_correlations(
    columns: &[Coded],
    ranks: &[Option<Vec<f64>>],
    cancel: &Cancel,
) -> Result<Array2<f64>> {
    let n_rows = columns.first().map_or(0, Coded::len);
    let mut sums = Array2::<f64>::zeros((columns.len(), columns.len()));
    for start in (0..n_rows).step_by(TILE) {
        cancel.check()?;
        let tile =
            Array2::from_shape_fn((columns.len(), TILE.min(n_rows - start)), |(column, row)| {
                ranks[column]
                    .as_ref()
                    .map_or(0.0, |ranks| ranks[usize::from(columns[column].codes[start + row])])
            });
        let bands: Vec<_> = sums.axis_chunks_iter_mut(Axis(0), TILE).collect();
        bands.into_par_iter().enumerate().for_each(|(band, mut sums)| {
            let own = tile.slice(s![band * TILE..band * TILE + sums.nrows(), ..]);
            ndarray::linalg::general_mat_mul(1.0, &own, &tile.t(), 1.0, &mut sums);
        });
    }
    Ok(sums.mapv_into(|sum| (sum / n_rows as f64).abs().min(1.0)))
}

fn n_levels(column: &Coded) -> f64 {
    column.counts.iter().filter(|&&count| count > 0.0).count() as f64
}

/// The root of `share`, or 0 if a correction left nothing.
fn strength(share: f64) -> f64 {
    if share.is_finite() {
        share.clamp(0.0, 1.0).sqrt()
    } else {
        0.0
    }
}

/// `scores` has mean 0 and variance 1.
fn correlation_ratio(levels: &Coded, scores: &[f32]) -> f64 {
    let mut sums = vec![0.0; levels.counts.len()];
    levels
        .codes
        .iter()
        .zip(scores)
        .for_each(|(&code, &score)| sums[usize::from(code)] += f64::from(score));
    let n = levels.len() as f64;
    let explained =
        sums.iter().zip(&levels.counts).map(|(sum, count)| sum * sum / count.max(1.0)).sum::<f64>()
            / n;
    strength(1.0 - (1.0 - explained) * (n - 1.0) / (n - n_levels(levels)))
}

/// With Bergsma's correction.
fn cramers_v(a: &Coded, b: &Coded) -> f64 {
    let mut table = Array2::<f64>::zeros((a.counts.len(), b.counts.len()));
    a.codes
        .iter()
        .zip(&b.codes)
        .for_each(|(&a, &b)| table[(usize::from(a), usize::from(b))] += 1.0);
    let cells = table
        .indexed_iter()
        .map(|((i, k), count)| count * count / (a.counts[i] * b.counts[k]).max(1.0));
    let (others, free_a, free_b) = (a.len() as f64 - 1.0, n_levels(a) - 1.0, n_levels(b) - 1.0);
    let phi_squared = cells.sum::<f64>() - 1.0 - free_a * free_b / others;
    let corrected = |free: f64| free - free * free / others;
    strength(phi_squared / corrected(free_a).min(corrected(free_b)))
}
