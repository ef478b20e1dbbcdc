//! How strongly columns of any kind go together, from 0 to 1.

use ndarray::{s, Array2, Axis};
use rayon::prelude::*;

use crate::stats::coded::Coded;
use crate::{memory, Cancel, Result};

/// Rows that enter one matrix product, and columns that one task multiplies.
const TILE: usize = 256;

/// Spearman's correlation between numeric columns, the correlation ratio of the ranks between a
/// numeric and a categorical one, and Cramér's V between categorical ones. The last two are
/// corrected for what many levels give by chance.
///
/// They are found in steps: one for each tile of rows, and then for each categorical column.
pub struct Associations {
    columns: Vec<Coded>,
    ranks: Vec<Option<Vec<f64>>>,
    categorical: Vec<usize>,
    /// Only the upper triangle counts. Between numeric columns it has sums over the rows.
    sums: Array2<f64>,
    n_tiles: usize,
    n_done: usize,
}

impl Associations {
    pub fn new(columns: Vec<Coded>) -> Result<Self> {
        let size = columns.len();
        let sums = Array2::from_shape_vec((size, size), memory::filled(0.0, size * size)?);
        memory::check_room(8 * size * (TILE + 256))?;
        let ranks = |one: &Coded| one.is_numeric().then(|| one.standardise(one.ranks())).flatten();
        Ok(Self {
            ranks: columns.iter().map(ranks).collect(),
            categorical: (0..size).filter(|&at| !columns[at].is_numeric()).collect(),
            sums: sums.expect("the length is that of the shape"),
            n_tiles: columns.first().map_or(0, Coded::len).div_ceil(TILE),
            n_done: 0,
            columns,
        })
    }

    /// Takes steps until `is_due`, and returns the share of them that is done.
    pub fn advance(&mut self, is_due: impl Fn() -> bool, cancel: &Cancel) -> Result<f64> {
        let n_steps = self.n_tiles + self.categorical.len();
        while self.n_done < n_steps {
            cancel.check()?;
            match self.n_done.checked_sub(self.n_tiles) {
                None => self.add_tile(self.n_done * TILE),
                Some(at) => self.add_categorical(self.categorical[at]),
            }
            self.n_done += 1;
            if is_due() {
                return Ok(self.n_done as f64 / n_steps as f64);
            }
        }
        Ok(1.0)
    }

    pub fn n_columns(&self) -> usize {
        self.columns.len()
    }

    /// That of two columns, once every step is done.
    pub fn get(&self, a: usize, b: usize) -> f64 {
        let sum = self.sums[(a.min(b), a.max(b))];
        match (&self.columns[a], &self.columns[b]) {
            _ if a == b => 1.0,
            (a, b) if a.is_numeric() && b.is_numeric() => (sum / a.len() as f64).abs().min(1.0),
            _ => sum,
        }
    }

    fn add_tile(&mut self, start: usize) {
        let Self { columns, ranks, .. } = self;
        let shape = (columns.len(), TILE.min(columns[0].len() - start));
        let tile = Array2::from_shape_fn(shape, |(column, row)| {
            let code = usize::from(columns[column].codes[start + row]);
            ranks[column].as_ref().map_or(0.0, |ranks| ranks[code])
        });
        let bands: Vec<_> = self.sums.axis_chunks_iter_mut(Axis(0), TILE).collect();
        bands.into_par_iter().enumerate().with_max_len(1).for_each(|(band, mut sums)| {
            let later = tile.slice(s![band * TILE.., ..]);
            let (own, mut sums) =
                (later.slice(s![..sums.nrows(), ..]), sums.slice_mut(s![.., band * TILE..]));
            ndarray::linalg::general_mat_mul(1.0, &own, &later.t(), 1.0, &mut sums);
        });
    }

    fn add_categorical(&mut self, at: usize) {
        let own = &self.columns[at];
        let against = |other: usize| match (&self.columns[other], &self.ranks[other]) {
            (column, Some(ranks)) => Some(correlation_ratio(own, &column.expand(ranks))),
            (column, None) => (!column.is_numeric() && other < at).then(|| cramers_v(own, column)),
        };
        let found: Vec<_> = (0..self.columns.len()).into_par_iter().map(against).collect();
        for (other, strength) in found.into_iter().enumerate() {
            self.sums[(at.min(other), at.max(other))] += strength.unwrap_or(0.0);
        }
    }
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
