//! The boundary between R and the engine: conversions, the objects that R holds between calls,
//! the thread pool, and the watch for interrupts.
//!
//! Indices count from 1 in R and from 0 here. No function raises an R error: a fault comes back as
//! a value, which `R/utils-engine.R` turns into a classed condition.

mod all_pairs;
mod allocate;
mod averages;
mod borrow;
mod conditional;
mod convert;
mod fault;
mod handle;
mod lime;
mod models;
mod neighbours;
mod network;
mod openmp;
mod origins;
mod record;
mod run;
mod scoring;
mod statistics;
mod svm;
mod tree_measures;
mod walks;
mod workers;

use extendr_api::prelude::*;

extendr_module! {
    mod modelparts;
    use all_pairs;
    use allocate;
    use averages;
    use conditional;
    use handle;
    use lime;
    use models;
    use neighbours;
    use network;
    use openmp;
    use origins;
    use run;
    use scoring;
    use statistics;
    use svm;
    use tree_measures;
    use walks;
    use workers;
}
