# How strongly each two columns go together, as a matrix.
# `seconds`: about the time between updates of the progress bar.
column_associations <- function(table, is_categorical, threads, seconds = 0.25) {
  progress <- local_progress("Comparing columns")
  handle <- local_handle(checked(.Call(wrap__associations_new, table, is_categorical, threads)))
  while ((done <- checked(.Call(wrap__associations_advance, handle, seconds, threads))) < 1) {
    progress(done)
  }
  values <- checked(.Call(wrap__associations_values, handle))
  dim(values) <- rep(length(is_categorical), 2)
  values
}
