//! Each row's prediction with each of some donors' values.

use std::ops::Range;

use ndarray::{s, Array3, ArrayView3, Axis};
use rayon::prelude::*;

use crate::error::valid_if;
use crate::models::predictor::Predictor;
use crate::{Cancel, Result};

/// One group, and the rows that give it its values.
pub struct Grid {
    pub group: usize,
    pub donors: Vec<u32>,
}

/// For each grid, the predictions by output, donor and row. There are `width` outputs.
pub fn predict(
    predictor: &dyn Predictor,
    grids: &[Grid],
    rows: Range<usize>,
    width: usize,
    cancel: &Cancel,
) -> Result<Vec<Array3<f64>>> {
    let of_grid = |Grid { group, donors }: &Grid| {
        let classes = predictor.donors(*group);
        let is_known = |&row: &u32| (row as usize) < classes.of_row.len();
        let fits = rows.end <= classes.of_row.len() && !rows.is_empty() && !donors.is_empty();
        valid_if(
            fits && donors.iter().all(is_known),
            "a row number is missing or outside the data",
        )?;
        let profile = predictor.profile(*group, classes.among(donors));
        let (classes, size) = (profile.donors(), profile.rows_at_a_time());
        let mut values = Array3::zeros((width, donors.len(), rows.len()));
        let blocks: Vec<_> = values.axis_chunks_iter_mut(Axis(2), size).collect();
        blocks.into_par_iter().enumerate().try_for_each(|(at, mut block)| {
            let (first, n_rows) = (rows.start + at * size, block.len_of(Axis(2)));
            let found = profile.predict(first..first + n_rows, cancel)?;
            valid_if(
                found.len() == n_rows * classes.len() * width,
                "the model does not predict the class or outcome that was asked for",
            )?;
            let found = ArrayView3::from_shape((n_rows, classes.len(), width), &found);
            let found = found.expect("its length was checked");
            for (mut of_donor, &donor) in block.axis_iter_mut(Axis(1)).zip(donors) {
                let class = classes.of_row[donor as usize] as usize;
                of_donor.assign(&found.slice(s![.., class, ..]).t());
            }
            cancel.check()
        })?;
        Ok(values)
    };
    grids.par_iter().with_max_len(1).map(of_grid).collect()
}
