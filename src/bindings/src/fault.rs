//! The one place where errors cross into R.

use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};

use extendr_api::prelude::*;
use modelparts_engine::{Error, Result};

/// The value of `compute`, or a list of class `modelparts_fault` that describes its error.
pub fn reply<T: Into<Robj>>(compute: impl FnOnce() -> Result<T>) -> Robj {
    let outcome = catch_unwind(AssertUnwindSafe(|| compute().map(Into::into)));
    let abandoned = |cause: Box<dyn std::any::Any + Send>| match cause.downcast::<Error>() {
        Ok(error) => Err(*error),
        Err(panic) => resume_unwind(panic),
    };
    outcome.unwrap_or_else(abandoned).unwrap_or_else(describe)
}

/// Ends the enclosing [`reply`] with `error`, from a conversion that has no way to return one.
pub fn abandon(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

fn describe(error: Error) -> Robj {
    let (kind, group, value) = match error {
        Error::Corrupt(_) => ("corrupt", None, None),
        Error::Unreadable(_) => ("unreadable", None, None),
        Error::Invalid(_) => ("invalid", None, None),
        Error::MissingPrediction { group } => ("missing", group, None),
        Error::OutOfRange { group, value, .. } => ("range", group, Some(value)),
        Error::OutOfMemory { .. } => ("memory", None, None),
        Error::NoThreads { count, .. } => ("threads", None, Some(count as f64)),
        Error::Cancelled => ("interrupt", None, None),
    };
    let group = group.map(|group| group as i32 + 1);
    let mut fault: Robj =
        list!(kind = kind, message = error.to_string(), group = group, value = value).into();
    fault.set_class(["modelparts_fault"]).expect("a list can have a class");
    fault
}

pub fn invalid(what: &str) -> Error {
    Error::Invalid(format!("expected {what}"))
}
