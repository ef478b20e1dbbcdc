//! Numeric tables, borrowed without a copy.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use crate::error::valid_if;
use crate::Result;

/// R's `NA_integer_`.
const MISSING_INTEGER: i32 = i32::MIN;

/// One column. Every kind reads as `f64`, with NaN for a missing value.
#[derive(Debug, Clone, Copy)]
pub enum Column<'a> {
    Real(&'a [f64]),
    Integer(&'a [i32]),
    /// `rows` ascends; every other row holds `absent`.
    Sparse {
        rows: &'a [i32],
        values: &'a [f64],
        absent: f64,
    },
}

fn widen(value: i32) -> f64 {
    if value == MISSING_INTEGER {
        f64::NAN
    } else {
        f64::from(value)
    }
}

fn sparse_entry<T: Copy>(rows: &[i32], values: &[T], absent: T, row: usize) -> T {
    rows.binary_search(&(row as i32)).map_or(absent, |at| values[at])
}

impl Column<'_> {
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        match *self {
            Self::Real(values) => values[row],
            Self::Integer(values) => widen(values[row]),
            Self::Sparse { rows, values, absent } => sparse_entry(rows, values, absent, row),
        }
    }

    /// Applies `convert` to every value, keeping a sparse column sparse.
    pub fn map<T>(&self, mut convert: impl FnMut(f64) -> T) -> Stored<T> {
        match *self {
            Self::Real(values) => Stored::Dense(values.iter().map(|&x| convert(x)).collect()),
            Self::Integer(values) => {
                Stored::Dense(values.iter().map(|&x| convert(widen(x))).collect())
            }
            Self::Sparse { rows, values, absent } => Stored::Sparse {
                rows: rows.to_vec(),
                values: values.iter().map(|&x| convert(x)).collect(),
                absent: convert(absent),
            },
        }
    }

    /// Some rows of a dense column, if it has them.
    pub fn part(self, rows: Range<usize>) -> Option<Self> {
        match self {
            Self::Real(values) => values.get(rows).map(Self::Real),
            Self::Integer(values) => values.get(rows).map(Self::Integer),
            Self::Sparse { .. } => None,
        }
    }

    /// The values of `rows`, in that order. A sparse column stays sparse.
    pub(crate) fn take(&self, rows: &[usize]) -> Stored<f64> {
        let values = rows.iter().map(|&row| self.get(row));
        let Self::Sparse { absent, .. } = *self else {
            return Stored::Dense(values.collect());
        };
        let (rows, values) =
            (0..).zip(values).filter(|(_, value)| value.to_bits() != absent.to_bits()).unzip();
        Stored::Sparse { rows, values, absent }
    }

    /// The number of stored values.
    pub(crate) fn len(&self) -> usize {
        match *self {
            Self::Real(values) | Self::Sparse { values, .. } => values.len(),
            Self::Integer(values) => values.len(),
        }
    }

    fn has_length(&self, n_rows: usize) -> bool {
        match *self {
            Self::Real(_) | Self::Integer(_) => self.len() == n_rows,
            Self::Sparse { rows, values, .. } => {
                rows.len() == values.len()
                    && rows.windows(2).all(|pair| pair[0] < pair[1])
                    && rows.iter().all(|&row| (row as usize) < n_rows)
            }
        }
    }
}

/// Columns of one length.
#[derive(Debug, Clone)]
pub struct Table<'a> {
    n_rows: usize,
    columns: Vec<Column<'a>>,
}

impl<'a> Table<'a> {
    pub fn new(n_rows: usize, columns: Vec<Column<'a>>) -> Result<Self> {
        valid_if(
            columns.iter().all(|column| column.has_length(n_rows)),
            "the columns differ in length",
        )?;
        Ok(Self { n_rows, columns })
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.columns[column].get(row)
    }

    /// Some rows of the `used` columns. The others are left empty.
    pub(crate) fn take_rows(&self, rows: &[usize], used: &[bool]) -> Vec<Stored<f64>> {
        let take =
            |(column, &used): (&Column, _)| if used { column.take(rows) } else { Stored::UNUSED };
        self.columns.par_iter().zip(used).map(take).collect()
    }

    /// One column in full.
    pub fn dense(&self, column: usize) -> Cow<'a, [f64]> {
        match self.columns[column] {
            Column::Real(values) => Cow::Borrowed(values),
            other => Cow::Owned(other.map(|x| x).dense(self.n_rows).into_owned()),
        }
    }
}

/// An owned column of converted values.
#[derive(Debug, Clone)]
pub enum Stored<T> {
    Dense(Vec<T>),
    Sparse { rows: Vec<i32>, values: Vec<T>, absent: T },
}

impl<T: Copy> Stored<T> {
    #[inline]
    pub fn get(&self, row: usize) -> T {
        match self {
            Self::Dense(values) => values[row],
            Self::Sparse { rows, values, absent } => sparse_entry(rows, values, *absent, row),
        }
    }

    /// Appends the values of `rows` to `out`.
    pub fn gather<U: From<T>>(&self, rows: &[u32], out: &mut Vec<U>) {
        match self {
            Self::Dense(values) => {
                out.extend(rows.iter().map(|&row| U::from(values[row as usize])))
            }
            Self::Sparse { .. } => {
                out.extend(rows.iter().map(|&row| U::from(self.get(row as usize))))
            }
        }
    }

    pub fn dense(&self, n_rows: usize) -> Cow<'_, [T]> {
        match self {
            Self::Dense(values) => Cow::Borrowed(values),
            Self::Sparse { rows, values, absent } => {
                let mut dense = vec![*absent; n_rows];
                for (&row, &value) in rows.iter().zip(values) {
                    dense[row as usize] = value;
                }
                Cow::Owned(dense)
            }
        }
    }

    /// Every value that occurs, in no order and with repeats.
    pub fn into_values(self) -> Vec<T> {
        match self {
            Self::Dense(values) => values,
            Self::Sparse { mut values, absent, .. } => {
                values.push(absent);
                values
            }
        }
    }
}

impl Stored<f64> {
    /// Zeros that fit a table of any length, and take no room.
    pub(crate) const UNUSED: Self = Self::Sparse { rows: vec![], values: vec![], absent: 0.0 };

    pub fn column(&self) -> Column<'_> {
        match self {
            Self::Dense(values) => Column::Real(values),
            Self::Sparse { rows, values, absent } => {
                Column::Sparse { rows, values, absent: *absent }
            }
        }
    }
}

/// An integer that orders as `value` does. Sorting these is faster than sorting floats.
#[inline]
pub(crate) fn order_key(value: f64) -> u64 {
    // Adding zero turns -0.0 into 0.0, so that the two tie.
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | 1 << 63)
}
