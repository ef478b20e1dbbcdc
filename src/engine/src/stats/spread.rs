//! The sampling distribution of an estimate, from the influences of independent units.

use crate::error::valid_if;
use crate::plan::keyed;
use crate::Result;

/// Units are dealt into so many blocks, whose influences show how two estimates covary.
pub const N_BLOCKS: usize = 60;

/// Up to so many units, blocks are made equal in size.
const FEW_UNITS: usize = 4096;

/// The rows or clusters that are sampled independently.
#[derive(Debug, Clone)]
pub struct Units {
    /// `None` if each row is the unit of its number.
    of_row: Option<Vec<u32>>,
    count: usize,
    /// Empty if there are many units.
    order: Vec<u32>,
}

impl Units {
    pub fn new(of_row: Option<Vec<u32>>, count: usize) -> Result<Self> {
        let are_known = of_row.iter().flatten().all(|&unit| (unit as usize) < count);
        valid_if(are_known, "a row belongs to an unknown cluster")?;
        let n_ordered = if count <= FEW_UNITS { count } else { 0 };
        let order = keyed::sample(&mut keyed::stream(0, 0, "blocks"), n_ordered, n_ordered);
        Ok(Self { of_row, count, order })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn are_rows(&self) -> bool {
        self.of_row.is_none()
    }

    pub fn of(&self, row: u32) -> u32 {
        self.of_row.as_ref().map_or(row, |units| units[row as usize])
    }

    /// Blocks are random, since those of a pattern would be alike on sorted rows.
    pub fn block(&self, unit: u32) -> usize {
        let place = self.order.get(unit as usize).map(|&place| u64::from(place));
        let place = place.unwrap_or_else(|| xxhash_rust::xxh3::xxh3_64(&unit.to_le_bytes()));
        (place % N_BLOCKS as u64) as usize
    }

    /// The spread of an estimate, given each row's influence on it.
    pub fn spread(&self, influences: Vec<f64>) -> Spread {
        let mut sums = influences;
        let mut units: Vec<u32> = (0..sums.len() as u32).collect();
        if let Some(of_row) = &self.of_row {
            let mut rows: Vec<(u32, f64)> = of_row.iter().copied().zip(sums).collect();
            rows.sort_by_key(|&(unit, _)| unit);
            let total =
                |rows: &[(u32, f64)]| (rows[0].0, rows.iter().map(|row| row.1).sum::<f64>());
            (units, sums) = rows.chunk_by(|a, b| a.0 == b.0).map(total).unzip();
        }
        let blocks: Vec<u8> = units.into_iter().map(|unit| self.block(unit) as u8).collect();
        Spread::of_sums(&sums).with_blocks(&sums, &blocks)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Spread {
    pub std_error: f64,
    /// Satterthwaite's, which are few if a few units make up most of the variance.
    pub df: f64,
    pub skew: f64,
    /// Each block's influence. Empty if the estimate is exact.
    pub blocks: Vec<f64>,
}

impl Spread {
    pub const EXACT: Self = Self { std_error: 0.0, df: f64::INFINITY, skew: 0.0, blocks: vec![] };

    /// `sums` has each unit's influence.
    pub fn of_sums(sums: &[f64]) -> Self {
        let size = crate::dot(sums, sums).sqrt();
        if size == 0.0 {
            return Self::EXACT;
        }
        let (mut n, mut third, mut fourth) = (0.0, 0.0, 0.0);
        for share in sums.iter().map(|sum| sum / size) {
            let square = share * share;
            n += f64::from(share != 0.0);
            third += square * share;
            fourth += square * square;
        }
        let df = (2.0 / (fourth - 1.0 / n).max(0.0)).min(n - 1.0).max(1.0);
        Self { std_error: size, df, skew: third, blocks: vec![] }
    }

    /// `blocks` has the block of each of the `sums`.
    pub fn with_blocks(mut self, sums: &[f64], blocks: &[u8]) -> Self {
        if self.std_error != 0.0 {
            self.blocks = vec![0.0; N_BLOCKS];
            sums.iter().zip(blocks).for_each(|(sum, &block)| self.blocks[block as usize] += sum);
        }
        self
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.std_error *= factor.abs();
        self.skew *= factor.signum();
        self.blocks.iter_mut().for_each(|block| *block *= factor);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn a_cluster_counts_as_one_unit_with_the_sum_of_its_rows() {
        let units = Units::new(Some(vec![2, 0, 2, 1, 0]), 3).unwrap();
        let spread = units.spread(vec![1.0, -3.0, 2.0, -1.0, 1.0]);
        let size = 14_f64.sqrt();
        assert_close(
            &[spread.std_error, spread.skew, spread.df],
            &[size, 18.0 / size.powi(3), 2.0],
        );
        assert_eq!([0, 1, 2].map(|unit| spread.blocks[units.block(unit)]), [-2.0, -1.0, 3.0]);
    }
}
