//! Engine objects that R holds between calls.

use std::any::Any;

use extendr_api::prelude::*;
use modelparts_engine::Result;

use crate::fault::invalid;

type Contents = Option<Box<dyn Any>>;

/// An argument that points to an engine object.
pub type Handle = ExternalPtr<Contents>;

pub fn hold<T: Any>(value: T) -> Handle {
    ExternalPtr::new(Some(Box::new(value)))
}

pub fn held<T: Any>(handle: &Handle) -> Result<&T> {
    let contents = handle.try_addr().ok().and_then(Option::as_ref);
    contents
        .and_then(|value| value.downcast_ref())
        .ok_or_else(|| invalid("an object that the engine made in this R session and still holds"))
}

pub fn held_mut<T: Any>(handle: &mut Handle) -> Result<&mut T> {
    let contents = handle.try_addr_mut().ok().and_then(Option::as_mut);
    contents
        .and_then(|value| value.downcast_mut())
        .ok_or_else(|| invalid("an object that the engine made in this R session and still holds"))
}

/// Frees the object now. R's collector cannot see its size, and so is in no hurry.
#[extendr]
fn release(mut handle: Handle) {
    if let Ok(contents) = handle.try_addr_mut() {
        *contents = None;
    }
}

extendr_module! {
    mod handle;
    fn release;
}
