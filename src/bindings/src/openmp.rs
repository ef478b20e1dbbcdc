//! Calls into the OpenMP runtimes that other packages have loaded. We link to none ourselves.

use std::ffi::c_int;

use extendr_api::prelude::*;

/// Calls the routine `name`, which takes one `int`, in each loaded library that links to it.
#[cfg(unix)]
fn call_in(libraries: &[String], name: &std::ffi::CStr, argument: c_int) {
    use std::ffi::{c_char, c_void};

    const RTLD_LAZY: c_int = 1;
    extern "C" {
        fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
        fn dlsym(library: *mut c_void, name: *const c_char) -> Option<unsafe extern "C" fn(c_int)>;
        fn dlclose(library: *mut c_void) -> c_int;
    }
    for path in libraries.iter().filter_map(|path| std::ffi::CString::new(path.as_str()).ok()) {
        // SAFETY: both strings end in a nul. R has loaded these libraries, so no new code runs.
        // OpenMP fixes its signature, and an `int` result may be ignored.
        unsafe {
            let library = dlopen(path.as_ptr(), RTLD_LAZY);
            if library.is_null() {
                continue;
            }
            if let Some(routine) = dlsym(library, name.as_ptr()) {
                routine(argument);
            }
            dlclose(library);
        }
    }
}

/// Without `fork()`, there is nothing to guard against.
#[cfg(not(unix))]
fn call_in(_: &[String], _: &std::ffi::CStr, _: c_int) {}

/// Makes one thread OpenMP's default.
#[extendr]
fn openmp_use_one_thread(libraries: Vec<String>) {
    call_in(&libraries, c"omp_set_num_threads", 1);
}

/// Ends OpenMP's idle threads, which it starts again when it needs them. In a fork that has lost
/// them, this would wait for ever.
#[extendr]
fn openmp_end_threads(libraries: Vec<String>) {
    const OMP_PAUSE_SOFT: c_int = 1;
    call_in(&libraries, c"omp_pause_resource_all", OMP_PAUSE_SOFT);
}

extendr_module! {
    mod openmp;
    fn openmp_use_one_thread;
    fn openmp_end_threads;
}
