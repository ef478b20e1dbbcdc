//! How much of what a conditional shuffle changes could have been told from the other columns.
//!
//! That share of the change is no draw given the others, and so it biases the importance.

use super::given::{standardise, Given};
use super::{some_rows, Response};
use crate::data::order_key;
use crate::plan::{keyed, Neighbourhoods};
use crate::vectorised;

/// Trial shuffles move at least this many values.
const TRIAL_CELLS: usize = 4_000;
/// Nearest neighbours are sought among this many rows, in so many of the leading variables.
const MAX_ROWS: usize = 1_500;
const DIMENSIONS: [usize; 5] = [1, 2, 3, 4, 6];
/// So many variables also pair each row with the next in their order.
const MAX_ORDERS: usize = 4;
/// The standard errors by which neighbours must be more alike than the rows of a leaf.
const SIGNIFICANT: f64 = 3.5;
/// Outliers count as this many standard deviations.
const CLIP: f64 = 2.5;

/// The share that is due to a trend which differs between a row and its donor.
pub(super) fn unmatched_trend(
    neighbourhoods: &Neighbourhoods,
    responses: &[Response],
    sample_size: usize,
) -> f64 {
    let leaves = &neighbourhoods.leaves;
    let mut pairs = vec![];
    for round in 0..TRIAL_CELLS.div_ceil(sample_size) {
        let stream = &mut keyed::stream(0, round, "trial");
        let rows = keyed::sample(stream, leaves.len(), sample_size);
        let donors = neighbourhoods.partners(&rows, (0..sample_size as u32).collect());
        let row_of = |position: u32| rows[position as usize] as usize;
        pairs.extend((0..).zip(donors).map(|(own, donor)| (row_of(own), row_of(donor))));
    }
    let share = |Response { values, fitted, .. }: &Response| {
        // Where a leaf holds one value, its trend is beside the point.
        let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); leaves.len()];
        for (&leaf, &value) in leaves.iter().zip(values) {
            let (low, high) = &mut ranges[leaf as usize];
            (*low, *high) = (low.min(value), high.max(value));
        }
        let is_mixed = |row: usize| ranges[leaves[row] as usize].0 < ranges[leaves[row] as usize].1;
        let (mut of_trend, mut whole) = (0.0, 0.0);
        for &(row, donor) in &pairs {
            let change = values[donor] - values[row];
            if change.is_finite() && (change != 0.0 || is_mixed(row)) {
                of_trend += (fitted[donor] - fitted[row]).powi(2);
                whole += change * change;
            }
        }
        if whole > 0.0 {
            (of_trend / whole).min(1.0)
        } else {
            0.0
        }
    };
    responses.iter().map(share).sum::<f64>() / responses.len().max(1) as f64
}

/// Pairs of rows that are close in the `leading` variables, in several senses.
pub(super) struct ClosePairs(Vec<Vec<(usize, usize)>>);

impl ClosePairs {
    pub fn new(given: &Given, leading: &[usize]) -> Self {
        let mut pairings = nearest_neighbours(&some_rows(given.n_rows(), MAX_ROWS), given, leading);
        // Only a variable's own order tells apart the values that share a code.
        let is_coarse = |&&at: &&usize| given.variables[at].coded.counts.len() > 200;
        for &at in leading.iter().filter(is_coarse).take(MAX_ORDERS) {
            let key = |&row: &usize| (order_key(given.variables[at].values.get(row)), row);
            let mut order: Vec<(u64, usize)> = given.rows.iter().map(key).collect();
            order.sort_unstable();
            pairings.push(order.windows(2).map(|pair| (pair[0].1, pair[1].1)).collect());
        }
        Self(pairings)
    }

    /// The share of the change in `values` that the leaves miss, if that is beyond chance.
    pub fn missed_in_values(&self, leaves: &[u32], values: &[f64]) -> f64 {
        let shares = self.closer_than_leaves(leaves, values).into_iter();
        let is_significant = |&(share, std_error): &(f64, f64)| share > SIGNIFICANT * std_error;
        shares.filter(is_significant).map(|(share, _)| share).fold(0.0, f64::max)
    }

    /// The same for residuals. If they depend on the variables at all, the leaves are sure to miss
    /// some of that, and get no benefit of the doubt.
    pub fn missed_in_residuals(&self, leaves: &[u32], residuals: &[f64]) -> f64 {
        if self.missed_in_values(&vec![0; leaves.len()], residuals) == 0.0 {
            return self.missed_in_values(leaves, residuals);
        }
        let shares = self.closer_than_leaves(leaves, residuals).into_iter();
        shares.map(|(share, std_error)| share.max(0.0) + std_error).fold(0.0, f64::max)
    }

    /// For each pairing, the share by which it differs less in `values` than the rows of a leaf do,
    /// and the standard error of that.
    fn closer_than_leaves(&self, leaves: &[u32], values: &[f64]) -> Vec<(f64, f64)> {
        let values: Vec<f64> = standardise(values).iter().map(|x| x.clamp(-CLIP, CLIP)).collect();
        let in_leaf = distances_in_leaves(leaves, &values);
        let share = |pairs: &Vec<(usize, usize)>| {
            let (mut whole, mut sum, mut squares) = (0.0, 0.0, 0.0);
            for &(row, other) in pairs {
                let expected = (in_leaf[row] + in_leaf[other]) / 2.0;
                let excess = expected - (values[row] - values[other]).powi(2);
                (whole, sum, squares) = (whole + expected, sum + excess, squares + excess * excess);
            }
            // Most pairs are met from both ends, which adds to the variance.
            (whole > 1e-6).then(|| (sum / whole, (1.7 * squares).sqrt() / whole))
        };
        self.0.iter().filter_map(share).collect()
    }
}

/// For each row, the mean squared difference from the other rows of its leaf.
fn distances_in_leaves(leaves: &[u32], values: &[f64]) -> Vec<f64> {
    let mut moments = vec![[0.0; 3]; leaves.iter().max().map_or(0, |&last| last as usize + 1)];
    for (&leaf, value) in leaves.iter().zip(values) {
        crate::add_to(&mut moments[leaf as usize], &[1.0, *value, value * value]);
    }
    let distance = |(&leaf, value): (&u32, &f64)| {
        let [count, sum, squares] = moments[leaf as usize];
        (squares - 2.0 * value * sum + count * value * value) / (count - 1.0).max(1.0)
    };
    leaves.iter().zip(values).map(distance).collect()
}

vectorised! {
    /// For each of the [`DIMENSIONS`], each of `rows` with the nearest other.
    fn nearest_neighbours(
        rows: &[usize],
        given: &Given,
        leading: &[usize],
    ) -> Vec<Vec<(usize, usize)>> {
        let leading = &leading[..leading.len().min(DIMENSIONS[DIMENSIONS.len() - 1])];
        let places = |&at: &usize| -> (Vec<i16>, i16) {
            let coded = &given.variables[at].coded;
            let (step, most) =
                if coded.is_numeric() { (256 / coded.counts.len(), 256) } else { (99, 99) };
            (rows.iter().map(|&row| i16::from(coded.codes[row]) * step as i16).collect(), most)
        };
        let places: Vec<_> = leading.iter().map(places).collect();
        let mut pairings = vec![vec![]; leading.len()];
        let mut distances = vec![0; rows.len()];
        for (own, &row) in rows.iter().enumerate() {
            distances.fill(0);
            distances[own] = i16::MAX / 2;
            for (at, (places, most)) in places.iter().enumerate() {
                let (centre, most) = (places[own], *most);
                for (distance, place) in distances.iter_mut().zip(places) {
                    *distance += (place - centre).abs().min(most);
                }
                if DIMENSIONS.contains(&(at + 1)) || at + 1 == leading.len() {
                    // Among equals the next is taken, or one row would be the neighbour of them all.
                    let least = distances.iter().copied().fold(i16::MAX, i16::min);
                    let nearest = (find(&distances[own..], least).map(|later| own + later))
                        .or_else(|| find(&distances, least));
                    pairings[at].extend(nearest.map(|other| (row, rows[other])));
                }
            }
        }
        pairings
    }
}

/// The first place of `wanted`. Whole blocks are compared at once.
#[inline(always)]
fn find(values: &[i16], wanted: i16) -> Option<usize> {
    const BLOCK: usize = 64;
    let holds = |block: &[i16]| block.iter().fold(false, |found, &x| found | (x == wanted));
    let start = BLOCK * values.chunks(BLOCK).position(holds)?;
    values[start..].iter().position(|&value| value == wanted).map(|at| start + at)
}
