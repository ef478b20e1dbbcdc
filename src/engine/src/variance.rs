//! The sampling variance of a permutation importance.
//!
//! Each (round, row) cell has an influence `z` and involves two rows, its receiver and its donor.
//! Cells covary only if they share a row, so the variance is the sum of `z * z'` over such pairs.
//! With `S` the sum of `z` over all cells that involve a row, that is the sum of `S²` minus the sum
//! of `z²`: the first counts each cell with itself twice.

use rustc_hash::FxHashMap;

/// The place shared by all rows that are not followed.
const UNFOLLOWED: u32 = 0;

/// Gives each followed row a place in [`Shares`]. To bound memory, huge runs follow a subset.
pub(crate) struct Places {
    stride: u32,
    /// Unused when places can be computed, because the run touches most rows.
    assigned: Option<FxHashMap<u32, u32>>,
    n_places: usize,
}

impl Places {
    pub fn new(n_rows: usize, n_draws: usize, max_places: usize) -> Self {
        let stride = n_rows.min(n_draws).div_ceil(max_places);
        let assigned = (n_draws < n_rows).then(FxHashMap::default);
        let n_places = if assigned.is_some() { 1 } else { 1 + n_rows.div_ceil(stride) };
        Self { stride: stride as u32, assigned, n_places }
    }

    pub fn of(&mut self, rows: &[u32]) -> Vec<u32> {
        let place = |&row: &u32| match &mut self.assigned {
            _ if row % self.stride != 0 => UNFOLLOWED,
            None => 1 + row / self.stride,
            Some(assigned) => *assigned.entry(row).or_insert_with(|| {
                self.n_places += 1;
                self.n_places as u32 - 1
            }),
        };
        rows.iter().map(place).collect()
    }

    pub fn len(&self) -> usize {
        self.n_places
    }

    /// How many rows each followed row stands for.
    pub fn stride(&self) -> f64 {
        f64::from(self.stride)
    }
}

/// One importance's influences, summed by row.
#[derive(Debug, Clone, Default)]
pub(crate) struct Shares {
    by_place: Vec<f64>,
    squares: f64,
}

impl Shares {
    /// Adds cells, each an influence with the places of its receiver and its donor.
    #[inline]
    pub fn add(&mut self, n_places: usize, cells: impl Iterator<Item = (f64, u32, u32)>) {
        self.by_place.resize(n_places, 0.0);
        let (by_place, mut squares) = (self.by_place.as_mut_slice(), 0.0);
        for (influence, receiver, donor) in cells {
            by_place[receiver as usize] += influence;
            by_place[donor as usize] += influence;
            squares += if receiver == UNFOLLOWED { 0.0 } else { influence * influence };
        }
        self.squares += squares;
    }

    /// The variance of the sum of the followed rows' influences.
    pub fn variance(&self) -> f64 {
        let followed = self.by_place.get(1..).unwrap_or(&[]);
        let by_row = crate::dot(followed, followed);
        // With a handful of rows the difference can be negative; the bound above it is safe.
        if by_row > self.squares {
            by_row - self.squares
        } else {
            self.squares
        }
    }
}
