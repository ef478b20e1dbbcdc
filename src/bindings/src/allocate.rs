//! R vectors that may be too large to make.
//!
//! R reports that by a jump, which would skip every destructor here and leak the engine's results.

use std::ffi::c_void;

use extendr_api::prelude::*;
use extendr_api::{AsTypedSlice, ToVectorValue};
use extendr_ffi::{R_NilValue, Rf_allocVector, SEXP, SEXPTYPE};
use modelparts_engine::{memory, Error};

use crate::fault::{abandon, reply};

/// Catching an error takes longer than making a smaller vector.
const GUARDED_BYTES: usize = 1 << 20;

// A `SEXP` is a pointer that is never followed here.
#[allow(improper_ctypes)]
extern "C" {
    fn R_tryCatchError(
        body: extern "C" fn(*mut c_void) -> SEXP,
        request: *mut c_void,
        handler: extern "C" fn(SEXP, *mut c_void) -> SEXP,
        unused: *mut c_void,
    ) -> SEXP;
}

/// A vector of `values`, which are doubles or integers. Call it within [`reply`].
pub fn vector<T>(values: impl ExactSizeIterator<Item = T>) -> Robj
where
    T: ToVectorValue,
    Robj: for<'a> AsTypedSlice<'a, T>,
{
    extern "C" fn allocate(request: *mut c_void) -> SEXP {
        // SAFETY: `request` is the pair below, and a jump from here crosses no destructor.
        unsafe {
            let (kind, len) = request.cast::<(SEXPTYPE, usize)>().read();
            Rf_allocVector(kind, len as _)
        }
    }
    extern "C" fn nothing(_: SEXP, _: *mut c_void) -> SEXP {
        // SAFETY: R sets this constant before it loads any package.
        unsafe { R_NilValue }
    }
    let bytes = values.len().saturating_mul(size_of::<T>());
    if bytes < GUARDED_BYTES {
        return values.collect_robj();
    }
    let mut request = (T::sexptype(), values.len());
    // SAFETY: this is R's thread, `request` outlives the call, and the result is protected at once.
    let mut vector = unsafe {
        let request = (&raw mut request).cast();
        Robj::from_sexp(R_tryCatchError(allocate, request, nothing, std::ptr::null_mut()))
    };
    let Some(elements) = vector.as_typed_slice_mut() else { abandon(Error::OutOfMemory { bytes }) };
    elements.iter_mut().zip(values).for_each(|(element, value)| *element = value);
    vector
}

/// Fails unless the system would grant so many more `bytes`.
#[extendr]
fn check_room(bytes: f64) -> Robj {
    reply(|| memory::check_room(bytes as usize))
}

extendr_module! {
    mod allocate;
    fn check_room;
}
