//! R's vectors, lists and matrices as Rust values, and back.

use extendr_api::prelude::*;
use modelparts_engine::data::{Column, Table};
use modelparts_engine::{memory, Error, Result};
use ndarray::ArrayView2;

use crate::allocate::vector;
use crate::borrow;
use crate::fault::invalid;
use crate::handle::Handle;

/// A part of an argument. The argument keeps it alive for `'a`.
#[derive(Clone)]
pub struct Value<'a> {
    robj: Robj,
    /// The innermost field that holds it, for messages.
    field: Option<&'static str>,
    argument: std::marker::PhantomData<&'a Robj>,
}

pub fn value(argument: &Robj) -> Value<'_> {
    Value { robj: argument.clone(), field: None, argument: std::marker::PhantomData }
}

impl<'a> Value<'a> {
    pub fn in_field(self, name: &'static str) -> Self {
        Self { field: Some(name), ..self }
    }

    /// The fault for a value that is not `what`.
    pub fn expected(&self, what: &str) -> Error {
        match self.field {
            Some(name) => invalid(&format!("{what} in the field `{name}`")),
            None => invalid(what),
        }
    }

    pub fn items(&self) -> Result<Vec<Self>> {
        let list = self.robj.as_list().ok_or_else(|| self.expected("a list"))?;
        Ok(list.values().map(|robj| Self { robj, ..*self }).collect())
    }

    /// Reads every element of a list.
    pub fn each<T>(&self, read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        self.items()?.iter().map(read).collect()
    }

    /// `None` for `NULL`.
    pub fn present(self) -> Option<Self> {
        (!self.robj.is_null()).then_some(self)
    }

    pub fn robj(&self) -> &Robj {
        &self.robj
    }

    pub fn column(&self) -> Result<Column<'a>> {
        // SAFETY: the argument keeps the vector alive for `'a`, and the bindings only read it.
        let column = unsafe { borrow::column(&self.robj) };
        let nothing = || self.robj.is_null().then_some(Column::Real(&[]));
        column.or_else(nothing).ok_or_else(|| self.expected("numbers"))
    }

    pub fn numbers(&self) -> Result<Vec<f64>> {
        self.converted(|number| number)
    }

    fn converted<T>(&self, convert: impl Fn(f64) -> T) -> Result<Vec<T>> {
        let column = self.column()?;
        memory::collect((0..self.robj.len()).map(|at| convert(column.get(at))))
    }

    pub fn number(&self) -> Result<f64> {
        match self.numbers().as_deref() {
            Ok(&[number]) if number.is_nan() || !self.robj.is_logical() => Ok(number),
            _ => Err(self.expected("one number")),
        }
    }

    /// Rounds down.
    pub fn count(&self) -> Result<usize> {
        let number = self.number()?;
        (number >= 0.0).then_some(number as usize).ok_or_else(|| self.expected("a count"))
    }

    pub fn flags(&self) -> Result<Vec<bool>> {
        self.converted(|flag| flag == 1.0)
    }

    pub fn flag(&self) -> Result<bool> {
        self.robj.as_bool().ok_or_else(|| self.expected("TRUE or FALSE"))
    }

    /// Anything below 1 becomes an index that is out of every range.
    pub fn indices(&self) -> Result<Vec<usize>> {
        self.converted(|index| (index as usize).wrapping_sub(1))
    }

    /// As [`Value::indices`], in the width that the engine uses for rows.
    pub fn row_indices(&self) -> Result<Vec<u32>> {
        self.converted(|index| (index as u32).wrapping_sub(1))
    }

    pub fn index_lists(&self) -> Result<Vec<Vec<usize>>> {
        self.each(Self::indices)
    }

    pub fn text(&self) -> Result<&'a str> {
        let is_string = self.robj.is_string() && !self.robj.is_na();
        self.robj.as_str().filter(|_| is_string).ok_or_else(|| self.expected("one string"))
    }

    /// What this string stands for.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        choices.iter().find(|choice| choice.0 == text).map(|choice| choice.1).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
            self.expected(&format!("one of {}", names.join(", ")))
        })
    }

    pub fn handle(&self) -> Result<Handle> {
        Handle::try_from(&self.robj).map_err(|_| self.expected("an object made by the engine"))
    }

    /// A double matrix as its values row by row, and its width.
    pub fn rows(&self) -> Result<(Vec<f64>, usize)> {
        let (true, Ok(Column::Real(values))) = (self.robj.is_real(), self.column()) else {
            return Err(invalid("a numeric matrix of type double"));
        };
        let width = if self.robj.is_matrix() { self.robj.ncols() } else { 1 };
        let columns = ArrayView2::from_shape((width, values.len() / width.max(1)), values);
        Ok((memory::collect(columns.map_err(|_| invalid("a matrix"))?.t().iter().copied())?, width))
    }

    /// What `engine_table()` makes: `n_rows`, and `blocks` of one or more columns each.
    pub fn table(&self) -> Result<Table<'a>> {
        let table = self.record(&["n_rows", "blocks"])?;
        let n_rows = table.get("n_rows")?.count()?.max(1);
        let mut columns = vec![];
        for block in table.get("blocks")?.items()? {
            if block.robj.is_list() {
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
        let block = self.record(&["i", "p", "x", "absent"])?;
        let fault = || invalid("a valid sparse matrix of class dgCMatrix");
        let (Column::Integer(rows), Column::Real(values)) =
            (block.get("i")?.column()?, block.get("x")?.column()?)
        else {
            return Err(fault());
        };
        let absent = block.get("absent")?.number()?;
        for bounds in block.get("p")?.numbers()?.windows(2) {
            let range = bounds[0] as usize..bounds[1] as usize;
            let (rows, values) =
                rows.get(range.clone()).zip(values.get(range)).ok_or_else(fault)?;
            columns.push(Column::Sparse { rows, values, absent });
        }
        Ok(())
    }
}

pub fn matrix(values: ArrayView2<f64>) -> Robj {
    let mut matrix = match values.t().as_slice() {
        Some(in_order) => vector(in_order.iter().copied()),
        None => vector(values.t().iter().copied()),
    };
    let shape = [values.nrows() as i32, values.ncols() as i32];
    matrix.set_attrib(dim_symbol(), shape).expect("the shape fits the values");
    matrix
}

/// The inverse of [`Value::rows`].
pub fn matrix_of_rows(values: &[f64], width: usize) -> Robj {
    matrix(ArrayView2::from_shape((values.len() / width, width), values).expect("the rows fit"))
}

pub fn indices(indices: impl ExactSizeIterator<Item = usize>) -> Robj {
    vector(indices.map(|index| index as i32 + 1))
}

pub fn rows(rows: &[u32]) -> Robj {
    indices(rows.iter().map(|&row| row as usize))
}
