# GNU OpenMP keeps its threads between jobs. A forked process lacks them, and so waits for ever at
# its first job for more than one. xgboost, lightgbm and mgcv are among its users.

# Whether this process is a fork, such as of `parallel::mclapply()` or `future::multicore`.
is_fork <- function() {
  # The package may have been loaded after the fork, so its own record of the process would not do.
  is_child <- if (isNamespaceLoaded("parallel")) asNamespace("parallel")$isChild
  !is.null(is_child) && is_child()
}

# The paths of the compiled code of the loaded packages.
loaded_libraries <- function() {
  grep("/", unname(vapply(getLoadedDLLs(), `[[`, "", "path")), fixed = TRUE, value = TRUE)
}

# In a fork, keep OpenMP to one thread from now on. This must come before any call of a model.
# xgboost takes OpenMP's default as its limit. Forbidding parallel regions outright would be wrong,
# since it deals out rows by the number of threads that it asked for.
survive_fork <- function() {
  if (!is_fork() || identical(session$surviving_fork, Sys.getpid())) {
    return(invisible())
  }
  session$surviving_fork <- Sys.getpid()
  .Call(wrap__openmp_use_one_thread, loaded_libraries())
  # lightgbm has a limit of its own from version 4.2, and the user's code may yet load it.
  limit_lightgbm <- function(...) (asNamespace("lightgbm")$setLGBMthreads %||% identity)(1L)
  if (isNamespaceLoaded("lightgbm")) {
    limit_lightgbm()
  } else {
    setHook(packageEvent("lightgbm", "onLoad"), limit_lightgbm)
  }
}

# End OpenMP's threads before a fork, which can then start its own for code that insists on several.
prepare_for_fork <- function() {
  if (!is_fork()) .Call(wrap__openmp_end_threads, loaded_libraries())
}
