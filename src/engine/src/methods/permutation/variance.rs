//! The sampling variance of a permutation importance.
//!
//! Each (round, row) cell has an influence `z` and involves two rows, its receiver and its donor.
//! Cells covary only if they share a row, so the variance is the sum of `z * z'` over such pairs.
//! With `S` the sum of `z` over all cells that involve a row, that is the sum of `S²` minus the sum
//! of `z²`: the first counts each cell with itself twice.

use rustc_hash::FxHashMap;

use crate::plan::Round;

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

    pub fn of(&mut self, round: &Round) -> RoundPlaces {
        let follows_all = self.stride == 1;
        let place = |&row: &u32| match &mut self.assigned {
            None if follows_all => 1 + row,
            _ if !follows_all && row % self.stride != 0 => UNFOLLOWED,
            None => 1 + row / self.stride,
            Some(assigned) => *assigned.entry(row).or_insert_with(|| {
                self.n_places += 1;
                self.n_places as u32 - 1
            }),
        };
        let of_position = (!round.uses_all_rows).then(|| round.rows.iter().map(place).collect());
        RoundPlaces { of_position, stride: self.stride, n_places: self.n_places }
    }

    /// How many rows each followed row stands for.
    pub fn stride(&self) -> f64 {
        f64::from(self.stride)
    }
}

/// The places of one round's rows.
pub(crate) struct RoundPlaces {
    /// `None` if every `stride`-th position takes the next place.
    of_position: Option<Vec<u32>>,
    stride: u32,
    n_places: usize,
}

/// One importance's influences, summed by row.
#[derive(Debug, Clone, Default)]
pub(crate) struct Shares {
    by_place: Vec<f64>,
    squares: f64,
}

impl Shares {
    /// Adds one round's cells, given each position's influence and its donor's position.
    pub fn add(
        &mut self,
        places: &RoundPlaces,
        influences: &[f64],
        donors: &[u32],
        scratch: &mut Vec<f64>,
    ) {
        self.by_place.resize(places.n_places, 0.0);
        if places.of_position.is_none() && places.stride > 1 {
            return self.add_every_nth(places.stride, influences, donors, scratch);
        }
        // Each position is a donor once, so this fills `scratch`.
        scratch.resize(influences.len(), 0.0);
        donors
            .iter()
            .zip(influences)
            .for_each(|(&donor, &influence)| scratch[donor as usize] = influence);
        crate::add_to(scratch, influences);
        match &places.of_position {
            None => crate::add_to(&mut self.by_place[1..], scratch),
            Some(places) => places
                .iter()
                .zip(scratch)
                .for_each(|(&place, sum)| self.by_place[place as usize] += *sum),
        }
        self.squares += match places.of_position.as_ref().filter(|_| places.stride > 1) {
            None => crate::dot(influences, influences),
            Some(places) => (places.iter().zip(influences))
                .map(|(&place, influence)| f64::from(place != UNFOLLOWED) * influence * influence)
                .sum(),
        };
    }

    /// Writes only the followed donors' influences, since a huge run's would not fit in the cache.
    fn add_every_nth(
        &mut self,
        stride: u32,
        influences: &[f64],
        donors: &[u32],
        as_donor: &mut Vec<f64>,
    ) {
        as_donor.resize(self.by_place.len(), 0.0);
        // The high half of a product with this is a quotient, and the low half shows a remainder.
        let reciprocal = u64::MAX / u64::from(stride) + 1;
        for (&donor, &influence) in donors.iter().zip(influences) {
            let product = u128::from(reciprocal) * u128::from(donor);
            let is_followed = usize::from((product as u64) < reciprocal).wrapping_neg();
            as_donor[(1 + (product >> u64::BITS) as usize) & is_followed] = influence;
        }
        let (followed, mut squares) = (influences.iter().step_by(stride as usize), 0.0);
        for ((sum, as_donor), own) in
            self.by_place[1..].iter_mut().zip(&as_donor[1..]).zip(followed)
        {
            *sum += as_donor + own;
            squares += own * own;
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

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::plan::{keyed, Batch};

    #[test]
    fn following_every_nth_row_equals_listing_their_places() {
        let stream = &mut keyed::stream(1, 0, "places");
        for _ in 0..100 {
            let n_rows = stream.random_range(20..300);
            let mut places = Places::new(n_rows, n_rows, stream.random_range(2..n_rows));
            let round = Batch::unpermuted(n_rows).rounds.remove(0);
            let influences: Vec<f64> =
                (0..n_rows).map(|_| stream.random_range(-1.0..1.0)).collect();
            let donors = keyed::sample(stream, n_rows, n_rows);
            let [strided, listed] = [true, false].map(|uses_all_rows| {
                let (mut shares, round) =
                    (Shares::default(), Round { uses_all_rows, ..round.clone() });
                shares.add(&places.of(&round), &influences, &donors, &mut vec![]);
                (shares.by_place[1..].to_vec(), shares.squares)
            });
            assert_eq!(strided, listed);
        }
    }
}
