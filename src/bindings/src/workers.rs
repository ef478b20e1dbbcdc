//! Runs the engine on a thread pool while R's thread watches for Ctrl-C.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::sync::mpsc::{channel, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use extendr_api::prelude::*;
use extendr_ffi::SEXP;
use modelparts_engine::{Cancel, Error, Result, STACK_BYTES};
use rayon::{ThreadPool, ThreadPoolBuilder};

const POLL: Duration = Duration::from_millis(50);
/// The address space that glibc asks for at a thread's first allocation.
const THREAD_HEAP_BYTES: usize = 128 << 20;

extern "C" {
    fn R_CheckUserInterrupt();
    fn R_ToplevelExec(run: extern "C" fn(*mut c_void), data: *mut c_void) -> c_int;
    // The lint overlooks that a `SEXP` is only ever a pointer.
    #[allow(improper_ctypes)]
    fn R_tryCatchError(
        body: extern "C" fn(*mut c_void) -> SEXP,
        body_data: *mut c_void,
        handler: extern "C" fn(SEXP, *mut c_void) -> SEXP,
        handler_data: *mut c_void,
    ) -> SEXP;
}

thread_local! {
    /// The error, such as of a time limit, for which the last job was cancelled.
    static STOPPING_ERROR: RefCell<Option<Robj>> = const { RefCell::new(None) };
}

/// Consumes a pending interrupt or an expired time limit, which must then be signalled again.
fn is_interrupted() -> bool {
    extern "C" fn check(_: *mut c_void) -> SEXP {
        // SAFETY: this runs on R's thread, and a jump out of it crosses no destructor.
        unsafe {
            R_CheckUserInterrupt();
            extendr_ffi::R_NilValue
        }
    }
    extern "C" fn keep(error: SEXP, _: *mut c_void) -> SEXP {
        // SAFETY: R hands its handler a live object.
        STOPPING_ERROR.set(Some(unsafe { Robj::from_sexp(error) }));
        error
    }
    extern "C" fn check_or_keep(unused: *mut c_void) {
        // SAFETY: as for `check`. Neither callback reads its data.
        unsafe { R_tryCatchError(check, unused, keep, unused) };
    }
    STOPPING_ERROR.set(None);
    // SAFETY: called on R's thread. `R_ToplevelExec` stops an interrupt's jump, and reports it as 0.
    let has_jumped = unsafe { R_ToplevelExec(check_or_keep, std::ptr::null_mut()) == 0 };
    has_jumped || STOPPING_ERROR.with_borrow(Option::is_some)
}

/// The error for which the last job was cancelled, or `NULL` if the user interrupted it.
#[extendr]
fn take_stopping_error() -> Robj {
    STOPPING_ERROR.take().unwrap_or_else(|| ().into())
}

/// The last pool, with the id of the process that owns its threads.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

fn start_pool(threads: usize) -> Result<Arc<ThreadPool>> {
    let refusal = |reason: String| Error::NoThreads { count: threads, reason };
    // A thread that gets its stack and then no heap would abort, so each needs room for both.
    let check_room = || modelparts_engine::memory::check_room(STACK_BYTES + THREAD_HEAP_BYTES);
    let spawn = |thread: rayon::ThreadBuilder| {
        check_room().map_err(std::io::Error::other)?;
        let (sender, started) = channel();
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            drop(sender.send(Box::new(0_u8)));
            thread.run();
        })?;
        started.recv().map(drop).map_err(std::io::Error::other)
    };
    let pool = ThreadPoolBuilder::new().num_threads(threads).spawn_handler(spawn).build();
    pool.map(Arc::new).map_err(|fault| refusal(fault.to_string()))
}

fn pool(threads: usize) -> Result<Arc<ThreadPool>> {
    let mut last = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = match last.take() {
        // A forked child has its parent's pool but not the threads, so it must not even drop it.
        Some((owner, pool)) if owner != std::process::id() => {
            std::mem::forget(pool);
            None
        }
        other => other.map(|(_, pool)| pool).filter(|pool| pool.current_num_threads() == threads),
    };
    let pool = pool.map_or_else(|| start_pool(threads), Ok)?;
    *last = Some((std::process::id(), pool.clone()));
    Ok(pool)
}

/// Runs `job` on `threads` threads, and cancels it if the user interrupts or time runs out.
pub fn work<T: Send>(threads: usize, job: impl FnOnce(&Cancel) -> Result<T> + Send) -> Result<T> {
    let (cancel, (sender, receiver)) = (&Cancel::default(), channel());
    pool(threads)?.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(job(cancel))));
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) if !is_interrupted() => {}
                // The sender is gone only if the job panicked, which the scope passes on.
                Err(_) => {
                    cancel.raise();
                    return Err(Error::Cancelled);
                }
            }
        }
    })
}

/// The cores that this process may use, given its affinity mask and its cgroup's quota.
#[extendr]
fn available_cores() -> i32 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as i32)
}

extendr_module! {
    mod workers;
    fn available_cores;
    fn take_stopping_error;
}
