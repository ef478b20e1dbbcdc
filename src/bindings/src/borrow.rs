//! R's vectors as slices, without a copy.
//!
//! extendr asks R for a pointer that it may write through. R then copies any vector that shares
//! its values with another, such as a matrix that was only given new row names.

use std::ffi::c_void;

use extendr_api::prelude::*;
use modelparts_engine::data::Column;

extern "C" {
    fn REAL_RO(vector: *mut c_void) -> *const f64;
    fn INTEGER_RO(vector: *mut c_void) -> *const i32;
    fn LOGICAL_RO(vector: *mut c_void) -> *const i32;
}

/// The values of a double, integer or logical vector.
///
/// # Safety
///
/// The vector must stay alive for `'a`, and nothing may ask to write to it meanwhile.
pub unsafe fn column<'a>(vector: &Robj) -> Option<Column<'a>> {
    // SAFETY: each accessor gets its own type of vector, and the caller vouches for `'a`.
    unsafe {
        let (sexp, len) = (vector.get().cast(), vector.len());
        match vector.rtype() {
            Rtype::Doubles => Some(Column::Real(slice(REAL_RO(sexp), len))),
            Rtype::Integers => Some(Column::Integer(slice(INTEGER_RO(sexp), len))),
            Rtype::Logicals => Some(Column::Integer(slice(LOGICAL_RO(sexp), len))),
            _ => None,
        }
    }
}

/// R's pointer into an empty vector need not be aligned.
unsafe fn slice<'a, T>(start: *const T, len: usize) -> &'a [T] {
    if len == 0 {
        return &[];
    }
    // SAFETY: the caller passes the start and the length of a vector that lives for `'a`.
    unsafe { std::slice::from_raw_parts(start, len) }
}
