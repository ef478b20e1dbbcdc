//! A loss on some of the rows.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::loss::{Loss, Predicted, Target};
use crate::stats::spread::Spread;
use crate::Result;

/// The rows that have one code, such as one subgroup's.
#[derive(Debug, Clone)]
pub struct Subgroup {
    pub codes: Arc<[i32]>,
    pub code: i32,
}

#[derive(Debug, Clone)]
pub struct Measure {
    pub loss: Loss,
    pub subgroup: Option<Subgroup>,
    /// Scores this class against the rest.
    pub class: Option<usize>,
    /// Whether importance is the ratio of two losses, and not their difference.
    pub is_ratio: bool,
    /// Whether the value is one minus the loss.
    pub is_reversed: bool,
    /// Whether its spreads keep their blocks, which are most of their size.
    pub keeps_blocks: bool,
}

/// A measure, ready to score predictions for one list of rows.
pub(crate) struct Scorer {
    pub loss: Loss,
    pub target: Target,
    /// The positions in that list that count, unless all do.
    pub positions: Option<Vec<u32>>,
    /// The one column of the predictions that counts, if any.
    column: Option<usize>,
    complement: bool,
    is_reversed: bool,
    width: usize,
}

/// Fails unless every measure can score `values`. The subgroups of one loss share a check.
pub(crate) fn check_values(
    measures: &[Measure],
    values: &[f64],
    group: Option<usize>,
) -> Result<()> {
    let mut alike = measures.chunk_by(|a, b| a.loss == b.loss);
    alike.try_for_each(|measures| measures[0].loss.check(values, group))
}

impl Measure {
    /// `spread`, with as much as is to be kept.
    pub(crate) fn kept(&self, spread: Spread) -> Spread {
        Spread { blocks: if self.keeps_blocks { spread.blocks } else { vec![] }, ..spread }
    }

    pub(crate) fn scorer(&self, target: &Target, rows: &[u32], width: usize) -> Result<Scorer> {
        let positions: Option<Vec<u32>> = self.subgroup.as_ref().map(|Subgroup { codes, code }| {
            (0..rows.len() as u32)
                .filter(|&at| codes[rows[at as usize] as usize] == *code)
                .collect()
        });
        let row_at = |&position: &u32| rows[position as usize];
        let own: Option<Vec<u32>> = positions.as_ref().map(|all| all.iter().map(row_at).collect());
        let mut target = target.subset(own.as_deref().unwrap_or(rows));
        self.loss.check_shape(&target, width)?;
        if let Some(class) = self.class {
            target.y.iter_mut().for_each(|y| *y = f64::from(*y as usize == class));
        }
        let (column, complement) =
            (self.class.filter(|_| width > 1), self.class == Some(0) && width == 1);
        let Self { loss, is_reversed, .. } = *self;
        Ok(Scorer { loss, target, positions, column, complement, is_reversed, width })
    }
}

impl Scorer {
    /// The position of the target's `row`.
    #[inline]
    pub fn position(&self, row: usize) -> usize {
        self.positions.as_ref().map_or(row, |positions| positions[row] as usize)
    }

    /// The target's rows whose positions are among `positions`.
    pub fn rows_at(&self, positions: Range<usize>) -> Range<usize> {
        let Some(own) = &self.positions else { return positions };
        let before = |position: usize| own.partition_point(|&at| (at as usize) < position);
        before(positions.start)..before(positions.end)
    }

    /// Scores `values`, the predictions for every position. See [`Loss::score`].
    pub fn score(&self, values: &[f64], influence: &mut Vec<f64>) -> f64 {
        let columns = self.column.map_or(0..self.width, |column| column..column + 1);
        let mut own = Cow::Borrowed(values);
        if self.positions.is_some() || self.column.is_some() {
            let of_row = |row: usize| &values[self.position(row) * self.width..][columns.clone()];
            own = (0..self.target.len()).flat_map(of_row).copied().collect();
        }
        if self.complement {
            own = own.iter().map(|value| 1.0 - value).collect();
        }
        let predicted = Predicted { values: &own, width: columns.len() };
        let loss = self.loss.score(&self.target, predicted, influence);
        if !self.is_reversed {
            return loss;
        }
        influence.iter_mut().for_each(|value| *value = -*value);
        1.0 - loss
    }
}
