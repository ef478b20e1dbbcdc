//! Rough squared distances in single precision, which rule out all but a few points.
//!
//! A change of one feature adds a linear function of that feature to all squared distances, so a
//! row's own distances serve all its variants.

use crate::kernel::{array_of, keep_outer_loop};
use crate::models::points::Change;

/// SIMD lanes: the distances that vector instructions compare side by side.
const LANES: usize = 32;

/// The points whose distances stay in registers together.
const BLOCK: usize = 4 * LANES;

/// With `p` features, a rough squared distance `d` is off by less than `(6p + 19) EPSILON (s + d)`,
/// where `s` is the sum of the squared lengths of the row and the variant. This allows for that
/// twice, in the bound and in the point, for each of `p + 4`.
const ROUNDING: f64 = 16.0 * f32::EPSILON as f64;

/// Up to here, the errors of higher order fit in what that leaves over.
pub(super) const MAX_FEATURES: usize = 100_000;

/// Squares between these neither vanish nor overflow.
const LEAST_SQUARE: f64 = 1e-30;
const GREATEST_SQUARE: f64 = 1e30;

type Lanes = [f32; LANES];

#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Block([f32; BLOCK]);

/// The points, centred and brought within the unit cube by one common factor.
#[derive(Debug)]
pub(super) struct Screen {
    n_points: usize,
    centres: Vec<f64>,
    factor: f64,
    /// Each feature of the first points, then each of the next.
    blocks: Vec<Block>,
}

/// The rough distances of a row, and of its latest variant.
#[derive(Default)]
pub(super) struct Distances {
    row: Vec<f32>,
    row_size: f64,
    own: Vec<Block>,
    /// For each change, its feature and what a unit of that adds to a squared distance.
    slopes: Vec<(usize, f32)>,
    /// The variant's, less `shift`.
    updated: Vec<Block>,
    shift: f64,
    size: f64,
    /// The least in each lane of each block.
    least: Vec<Lanes>,
    ranked: Vec<f32>,
}

impl Distances {
    /// Whether a point is certainly beyond a [`Screen::cutoff`].
    pub fn exceeds(&self, point: usize, cutoff: f32) -> bool {
        self.updated[point / BLOCK].0[point % BLOCK] > cutoff
    }
}

impl Screen {
    /// `points` has `width` finite values for each in turn.
    pub fn new(points: &[f64], width: usize) -> Self {
        let n_points = points.len() / width;
        let mean = |at: usize| points[at..].iter().step_by(width).sum::<f64>() / n_points as f64;
        let centres: Vec<f64> = (0..width).map(mean).collect();
        let offsets = points.iter().zip(centres.iter().cycle()).map(|(x, centre)| x - centre);
        let factor = offsets.clone().map(f64::abs).fold(1e-100, f64::max).recip();
        let mut blocks = vec![Block([0.0; BLOCK]); n_points.div_ceil(BLOCK) * width];
        for (at, offset) in offsets.enumerate() {
            let (point, feature) = (at / width, at % width);
            blocks[point / BLOCK * width + feature].0[point % BLOCK] = (offset * factor) as f32;
        }
        Self { n_points, centres, factor, blocks }
    }

    fn rescale(&self, feature: usize, value: f64) -> f64 {
        (value - self.centres[feature]) * self.factor
    }

    /// Starts on a new row.
    pub fn measure(&self, row: &[f64], distances: &mut Distances) {
        let rescaled = row.iter().enumerate().map(|(at, &value)| self.rescale(at, value));
        distances.row_size = rescaled.clone().map(|value| value * value).sum();
        distances.row.clear();
        distances.row.extend(rescaled.map(|value| value as f32));
        let n_blocks = self.n_points.div_ceil(BLOCK);
        distances.own.resize(n_blocks, Block([0.0; BLOCK]));
        distances.updated.resize(n_blocks, Block([0.0; BLOCK]));
        distances.least.resize(n_blocks, [0.0; LANES]);
        measure_blocks(&self.blocks, &distances.row, &mut distances.own);
        distances.own[n_blocks - 1].0[self.n_points - (n_blocks - 1) * BLOCK..].fill(f32::INFINITY);
    }

    /// Moves on to a variant of the row, and returns a squared distance that `k` points are within.
    pub fn vary(&self, row: &[f64], changes: &[Change], k: usize, to: &mut Distances) -> f64 {
        (to.shift, to.size) = (0.0, 2.0 * to.row_size);
        to.slopes.clear();
        for &Change { feature, value } in changes {
            let (own, new) = (self.rescale(feature, row[feature]), self.rescale(feature, value));
            to.slopes.push((feature, (2.0 * (own - new)) as f32));
            to.shift += (new - own) * (new + own);
            to.size += new * new;
        }
        let bound = f64::from(update_blocks(&self.blocks, k, to)) + to.shift;
        (bound + self.slack(bound, to)) / (self.factor * self.factor)
    }

    fn slack(&self, square: f64, distances: &Distances) -> f64 {
        let error = ROUNDING / 2.0 * (self.centres.len() + 4) as f64;
        error * (square.abs() + distances.size) + LEAST_SQUARE
    }

    /// No point within a squared distance of the variant has a rough one above this.
    pub fn cutoff(&self, square: f64, distances: &Distances) -> f32 {
        let square = square * (self.factor * self.factor);
        if square + distances.size < GREATEST_SQUARE {
            (square + self.slack(square, distances) - distances.shift) as f32
        } else {
            f32::INFINITY
        }
    }
}

crate::vectorised! {
    fn measure_blocks(points: &[Block], row: &[f32], distances: &mut [Block]) {
        for (at, distances) in distances.iter_mut().enumerate() {
            let mut sums = [0.0; BLOCK];
            for (feature, points) in points[at * row.len()..][..row.len()].iter().enumerate() {
                keep_outer_loop();
                let value = row[feature];
                sums = array_of(|at| sums[at] + (value - points.0[at]) * (value - points.0[at]));
            }
            distances.0 = sums;
        }
    }
}

#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b {
        a
    } else {
        b
    }
}

/// The `k`-th smallest lane. Counting has no branches to mispredict.
#[inline(always)]
fn kth_lane(lanes: &Lanes, k: u32) -> f32 {
    let mut ranks = [0_u32; LANES];
    for &other in lanes {
        keep_outer_loop();
        ranks = array_of(|lane| ranks[lane] + u32::from(other < lanes[lane]));
    }
    let low: Lanes = array_of(|lane| if ranks[lane] < k { -lanes[lane] } else { f32::INFINITY });
    let half: [f32; LANES / 2] = array_of(|lane| lesser(low[lane], low[lane + LANES / 2]));
    -half.into_iter().fold(f32::INFINITY, lesser)
}

crate::vectorised! {
    /// Any `k` distances bound the `k`-th, and the least of many disjoint sets do so tightly.
    fn update_blocks(points: &[Block], k: usize, distances: &mut Distances) -> f32 {
        let Distances { row, own, slopes, updated, least, ranked, .. } = distances;
        let mut overall = [f32::INFINITY; LANES];
        for (block, own) in own.iter().enumerate() {
            let mut sums = own.0;
            for &(feature, slope) in slopes.iter() {
                let points = &points[block * row.len() + feature].0;
                sums = array_of(|at| sums[at] + slope * points[at]);
            }
            let halves: [f32; 2 * LANES] = array_of(|at| lesser(sums[at], sums[at + 2 * LANES]));
            let lowest: Lanes = array_of(|lane| lesser(halves[lane], halves[lane + LANES]));
            overall = array_of(|lane| lesser(overall[lane], lowest[lane]));
            (updated[block].0, least[block]) = (sums, lowest);
        }
        if 2 * k <= LANES {
            return kth_lane(&overall, k as u32);
        }
        ranked.clear();
        if 2 * k <= least.len() * LANES {
            ranked.extend(least.as_flattened());
        } else {
            updated.iter().for_each(|block| ranked.extend(block.0));
        }
        *ranked.select_nth_unstable_by(k - 1, f32::total_cmp).1
    }
}

/// The places of the set bits, ascending.
#[inline(always)]
fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize % LANES);
        bits &= bits.wrapping_sub(1);
        place
    })
}

crate::vectorised! {
    /// Appends the points that are within a finite cutoff.
    pub(super) fn list_within(distances: &Distances, cutoff: f32, points: &mut Vec<usize>) {
        for (block, least) in distances.least.iter().enumerate() {
            let mut lanes = 0;
            for (lane, &value) in least.iter().enumerate() {
                lanes |= u32::from(value <= cutoff) << lane;
            }
            for lane in set_bits(lanes) {
                let mut parts = 0;
                for part in 0..BLOCK / LANES {
                    let value = distances.updated[block].0[part * LANES + lane];
                    parts |= u32::from(value <= cutoff) << part;
                }
                for part in set_bits(parts) {
                    points.push(block * BLOCK + part * LANES + lane);
                }
            }
        }
    }
}
