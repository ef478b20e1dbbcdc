//! R's vectors, lists and matrices as Rust values, and back.

use extendr_api::prelude::*;
use extendr_api::AsTypedSlice;
use modelparts_engine::data::{Column, Table};
use modelparts_engine::Result;
use ndarray::ArrayView2;

use crate::fault::invalid;

/// A part of an argument. The argument keeps it alive for `'a`.
#[derive(Clone)]
pub struct Value<'a>(Robj, std::marker::PhantomData<&'a Robj>);

pub fn value(argument: &Robj) -> Value<'_> {
    Value(argument.clone(), std::marker::PhantomData)
}

impl<'a> Value<'a> {
    pub fn items(&self) -> Vec<Self> {
        let items = self.0.as_list().into_iter().flat_map(|list| list.values());
        items.map(|item| Self(item, self.1)).collect()
    }

    /// A list's element, which is `NULL` if it is absent.
    pub fn get(&self, name: &str) -> Self {
        let at = self.0.names().and_then(|mut names| names.position(|key| key == name));
        let found = at.zip(self.0.as_list()).and_then(|(at, list)| list.elt(at).ok());
        Self(found.unwrap_or_else(|| ().into()), self.1)
    }

    /// `None` for `NULL`.
    pub fn present(self) -> Option<Self> {
        (!self.0.is_null()).then_some(self)
    }

    pub fn robj(&self) -> &Robj {
        &self.0
    }

    pub fn column(&self) -> Result<Column<'a>> {
        let logicals = || {
            let flags = self.0.as_logical_slice()?;
            // SAFETY: R stores logicals as ints, and the argument keeps them alive for `'a`.
            Some(unsafe { std::slice::from_raw_parts(flags.as_ptr().cast::<i32>(), flags.len()) })
        };
        let integers = || self.0.as_typed_slice().or_else(logicals).map(Column::Integer);
        let nothing = || self.0.is_null().then_some(Column::Real(&[]));
        self.0
            .as_typed_slice()
            .map(Column::Real)
            .or_else(integers)
            .or_else(nothing)
            .ok_or_else(|| invalid("numbers"))
    }

    pub fn numbers(&self) -> Result<Vec<f64>> {
        Ok(self.column()?.map(|number| number).into_values())
    }

    pub fn number(&self) -> Result<f64> {
        self.numbers()?.first().copied().ok_or_else(|| invalid("a number"))
    }

    pub fn count(&self) -> Result<usize> {
        Ok(self.number()? as usize)
    }

    pub fn flags(&self) -> Result<Vec<bool>> {
        Ok(self.column()?.map(|flag| flag == 1.0).into_values())
    }

    pub fn flag(&self) -> bool {
        self.0.as_bool() == Some(true)
    }

    /// Anything below 1 becomes an index that is out of every range.
    pub fn indices(&self) -> Result<Vec<usize>> {
        Ok(self.column()?.map(|index| (index as usize).wrapping_sub(1)).into_values())
    }

    /// As [`Value::indices`], in the width that the engine uses for rows.
    pub fn row_indices(&self) -> Result<Vec<u32>> {
        Ok(self.column()?.map(|index| (index as u32).wrapping_sub(1)).into_values())
    }

    pub fn index_lists(&self) -> Result<Vec<Vec<usize>>> {
        self.items().iter().map(Self::indices).collect()
    }

    pub fn text(&self) -> &'a str {
        self.0.as_str().unwrap_or("")
    }

    /// A double matrix as its values row by row, and its width.
    pub fn rows(&self) -> Result<(Vec<f64>, usize)> {
        let values = self.0.as_real_slice().ok_or_else(|| invalid("a double matrix"))?;
        let width = if self.0.is_matrix() { self.0.ncols() } else { 1 };
        let columns = ArrayView2::from_shape((width, values.len() / width.max(1)), values);
        Ok((columns.map_err(|_| invalid("a matrix"))?.t().iter().copied().collect(), width))
    }

    /// What `engine_table()` makes: `n_rows`, and `blocks` of one or more columns each.
    pub fn table(&self) -> Result<Table<'a>> {
        let n_rows = self.get("n_rows").count()?.max(1);
        let mut columns = vec![];
        for block in self.get("blocks").items() {
            if block.0.is_list() {
                block.add_sparse_columns(&mut columns)?;
                continue;
            }
            match block.column()? {
                Column::Real(values) => columns.extend(values.chunks(n_rows).map(Column::Real)),
                Column::Integer(values) => {
                    columns.extend(values.chunks(n_rows).map(Column::Integer))
                }
                sparse => columns.push(sparse),
            }
        }
        Table::new(n_rows, columns)
    }

    fn add_sparse_columns(&self, columns: &mut Vec<Column<'a>>) -> Result<()> {
        let fault = || invalid("a compressed sparse matrix");
        let (Column::Integer(rows), Column::Real(values)) =
            (self.get("i").column()?, self.get("x").column()?)
        else {
            return Err(fault());
        };
        let absent = self.get("absent").number()?;
        for bounds in self.get("p").numbers()?.windows(2) {
            let range = bounds[0] as usize..bounds[1] as usize;
            let (rows, values) =
                rows.get(range.clone()).zip(values.get(range)).ok_or_else(fault)?;
            columns.push(Column::Sparse { rows, values, absent });
        }
        Ok(())
    }
}

pub fn matrix(values: ArrayView2<f64>) -> Robj {
    RMatrix::new_matrix(values.nrows(), values.ncols(), |row, column| values[(row, column)]).into()
}

/// The inverse of [`Value::rows`].
pub fn matrix_of_rows(values: &[f64], width: usize) -> Robj {
    RMatrix::new_matrix(values.len() / width, width, |row, column| values[row * width + column])
        .into()
}

pub fn indices(indices: impl ExactSizeIterator<Item = usize>) -> Robj {
    indices.map(|index| index as i32 + 1).collect_robj()
}

pub fn rows(rows: &[u32]) -> Robj {
    indices(rows.iter().map(|&row| row as usize))
}
