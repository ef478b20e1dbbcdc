//! The sampling variance of a permutation importance.
//!
//! Each (round, row) cell has an influence `z` and involves two rows, its receiver and its donor.
//! Cells covary only if they share a row, so the variance is the sum of `z * z'` over such pairs.
//! With `S` the sum of `z` over all cells that involve a row, that is the sum of `S²` minus the sum
//! of `z²`: the first counts each cell with itself twice. With clusters, `S` is summed over a
//! cluster's rows.

use rustc_hash::FxHashMap;

use crate::plan::Round;
use crate::stats::spread::{Spread, Units};

/// The place shared by all rows that are not followed.
const UNFOLLOWED: u32 = 0;

/// Gives each followed unit a place in [`Shares`]. To bound memory, huge runs follow a subset.
pub(crate) struct Places {
    units: Units,
    stride: u32,
    /// Unused when places can be computed, because the run touches most units.
    assigned: Option<FxHashMap<u32, u32>>,
    n_places: usize,
}

impl Places {
    pub fn new(units: Units, n_draws: usize, max_places: usize) -> Self {
        let stride = units.count().min(n_draws).div_ceil(max_places);
        let assigned = (n_draws < units.count()).then(FxHashMap::default);
        let n_places = if assigned.is_some() { 1 } else { 1 + units.count().div_ceil(stride) };
        Self { units, stride: stride as u32, assigned, n_places }
    }

    pub fn of(&mut self, round: &Round) -> RoundPlaces {
        let follows_all = self.stride == 1;
        let place = |&row: &u32| match (self.units.of(row), &mut self.assigned) {
            (unit, None) if follows_all => 1 + unit,
            (unit, _) if !follows_all && unit % self.stride != 0 => UNFOLLOWED,
            (unit, None) => 1 + unit / self.stride,
            (unit, Some(assigned)) => *assigned.entry(unit).or_insert_with(|| {
                self.n_places += 1;
                self.n_places as u32 - 1
            }),
        };
        let is_listed = !(round.uses_all_rows && self.units.are_rows());
        let of_position = is_listed.then(|| round.rows.iter().map(place).collect());
        RoundPlaces { of_position, stride: self.stride, n_places: self.n_places }
    }

    /// About how many places a run of `n_draws` cells will have.
    pub fn expected(&self, n_draws: usize) -> usize {
        self.units.count().min(n_draws).div_ceil(self.stride as usize)
    }

    /// How many units each followed one stands for.
    pub fn stride(&self) -> f64 {
        f64::from(self.stride)
    }

    /// The block of each followed unit, by place.
    pub fn blocks(&self) -> Vec<u8> {
        let mut units: Vec<u32> =
            (0..self.n_places as u32 - 1).map(|at| at * self.stride).collect();
        for (&unit, &place) in self.assigned.iter().flatten() {
            units[place as usize - 1] = unit;
        }
        units.into_iter().map(|unit| self.units.block(unit) as u8).collect()
    }
}

/// The places of one round's rows.
pub(crate) struct RoundPlaces {
    /// `None` if every `stride`-th position takes the next place.
    of_position: Option<Vec<u32>>,
    stride: u32,
    n_places: usize,
}

impl RoundPlaces {
    fn of(&self, position: u32) -> u32 {
        match &self.of_position {
            Some(places) => places[position as usize],
            None if position % self.stride == 0 => 1 + position / self.stride,
            None => UNFOLLOWED,
        }
    }

    /// As [`RoundPlaces::dot`], for values at some `positions`, or at all.
    pub fn dot_at(&self, positions: Option<&[u32]>, first: &[f64], second: &[f64]) -> f64 {
        let Some(positions) = positions else { return self.dot(first, second) };
        let products = positions.iter().zip(first.iter().zip(second).map(|(a, b)| a * b));
        products.filter(|(&at, _)| self.of(at) != UNFOLLOWED).map(|(_, product)| product).sum()
    }

    /// The sum of products over the followed positions.
    fn dot(&self, first: &[f64], second: &[f64]) -> f64 {
        let products = first.iter().zip(second).map(|(a, b)| a * b);
        match &self.of_position {
            _ if self.stride == 1 => crate::dot(first, second),
            None => products.step_by(self.stride as usize).sum(),
            Some(places) => (places.iter().zip(products))
                .map(|(&place, product)| f64::from(place != UNFOLLOWED) * product)
                .sum(),
        }
    }
}

/// One importance's influences, summed by unit.
#[derive(Debug, Clone, Default)]
pub(crate) struct Shares {
    by_place: Vec<f64>,
    /// Stands in for `by_place` while it is the smaller. A place may occur more than once.
    listed: Vec<Listed>,
    squares: f64,
}

/// A place, and a part of its sum.
#[derive(Debug, Clone, Copy)]
#[repr(C, packed(4))]
struct Listed(u32, f64);

/// The bytes of a listed place, with the room that is kept for more.
pub(crate) const LISTED_BYTES: usize = size_of::<Listed>() * 5 / 4;

impl Shares {
    /// As [`Shares::add`], for influences at some `positions`, or at all. A small subgroup touches
    /// few places, so that many subgroups together cost what their cells do.
    pub fn add_at(
        &mut self,
        places: &RoundPlaces,
        positions: Option<&[u32]>,
        influences: &[f64],
        donors: &[u32],
        scratch: &mut Vec<f64>,
    ) {
        let Some(own) = positions else { return self.add(places, influences, donors, scratch) };
        self.make_room(2 * own.len(), places.n_places);
        for (&position, &influence) in own.iter().zip(influences) {
            for place in [position, donors[position as usize]].map(|at| places.of(at)) {
                match self.by_place.get_mut(place as usize) {
                    Some(sum) => *sum += influence,
                    None if place == UNFOLLOWED => {}
                    None => self.listed.push(Listed(place, influence)),
                }
            }
        }
        self.squares += places.dot_at(positions, influences, influences);
    }

    fn make_room(&mut self, n_more: usize, n_places: usize) {
        let is_listed = self.by_place.is_empty();
        if is_listed && self.listed.len() + n_more <= self.listed.capacity() {
            return;
        }
        merge(&mut self.listed);
        if is_listed && (self.listed.len() + n_more) * LISTED_BYTES < n_places * size_of::<f64>() {
            return self.listed.reserve_exact(n_more.max(self.listed.len() / 4));
        }
        self.by_place.resize(n_places, 0.0);
        for Listed(place, sum) in std::mem::take(&mut self.listed) {
            self.by_place[place as usize] += sum;
        }
    }

    /// Adds one round's cells, given each position's influence and its donor's position.
    fn add(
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
        self.squares += places.dot(influences, influences);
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

    /// The shares of `self + factor * other`, given the sum of the `products` of their cells.
    pub fn plus(&self, factor: f64, other: &Self, products: f64) -> Self {
        // Both were given the same cells, so they have the same places.
        let sums = self.by_place.iter().zip(&other.by_place);
        let listed = self.listed.iter().zip(&other.listed);
        Self {
            listed: listed.map(|(own, other)| Listed(own.0, own.1 + factor * other.1)).collect(),
            by_place: sums.map(|(own, other)| own + factor * other).collect(),
            squares: self.squares + factor * (2.0 * products + factor * other.squares),
        }
    }

    /// The spread of the sum of the followed units' influences, given [`Places::blocks`].
    pub fn spread(&self, blocks: &[u8]) -> Spread {
        let spread = if let Some(followed) = self.by_place.get(1..) {
            Spread::of_sums(followed).with_blocks(followed, blocks)
        } else {
            let mut listed = self.listed.clone();
            merge(&mut listed);
            let (blocks, sums): (Vec<u8>, Vec<f64>) =
                listed.iter().map(|&Listed(place, sum)| (blocks[place as usize - 1], sum)).unzip();
            Spread::of_sums(&sums).with_blocks(&sums, &blocks)
        };
        // With a handful of rows the difference can be negative; the bound above it is safe.
        let variance = spread.std_error.powi(2) - self.squares;
        let variance = if variance > 0.0 { variance } else { self.squares };
        Spread { std_error: variance.max(0.0).sqrt(), ..spread }
    }
}

/// Leaves one entry for each place, in their order.
fn merge(listed: &mut Vec<Listed>) {
    listed.sort_by_key(|entry| entry.0);
    listed.dedup_by(|later, first| {
        let is_same = later.0 == first.0;
        if is_same {
            first.1 += later.1;
        }
        is_same
    });
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::plan::{keyed, Batch};

    #[test]
    fn a_subgroup_has_the_spread_of_all_rows_with_zeros_outside_it() {
        let stream = &mut keyed::stream(1, 0, "subgroups");
        for _ in 0..200 {
            let n_rows = stream.random_range(20..300);
            let units = Units::new(None, n_rows).unwrap();
            let mut places = Places::new(units, n_rows, stream.random_range(5..2 * n_rows));
            let of_round = places.of(&Batch::unpermuted(n_rows).rounds[0]);
            let (mut of_some, mut of_all) = (Shares::default(), Shares::default());
            for _ in 0..stream.random_range(1..12) {
                let size = stream.random_range(0..12);
                let [own, donors] = [size, n_rows].map(|size| keyed::sample(stream, n_rows, size));
                let some: Vec<f64> = own.iter().map(|_| stream.random_range(-1.0..1.0)).collect();
                let mut all = vec![0.0; n_rows];
                own.iter().zip(&some).for_each(|(&at, &influence)| all[at as usize] = influence);
                of_some.add_at(&of_round, Some(&own), &some, &donors, &mut vec![]);
                of_all.add_at(&of_round, None, &all, &donors, &mut vec![]);
            }
            let [found, expected] = [of_some, of_all].map(|shares| {
                let spread = shares.plus(0.5, &shares, shares.squares).spread(&places.blocks());
                [vec![shares.squares, spread.skew], spread.blocks].concat()
            });
            crate::testing::assert_close(&found, &expected);
        }
    }

    #[test]
    fn following_every_nth_row_equals_listing_their_places() {
        let stream = &mut keyed::stream(1, 0, "places");
        for _ in 0..100 {
            let n_rows = stream.random_range(20..300);
            let units = Units::new(None, n_rows).unwrap();
            let mut places = Places::new(units, n_rows, stream.random_range(2..n_rows));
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
