# One row of a table of advice. `code` must raise an error, a warning or a note of this package,
# whose text is snapshotted. Each further argument is named after some words of that text, and does
# what they say: it must then run without any of the three.
expect_advice <- function(code, ...) {
  code <- rlang::enquo(code)
  raised <- function(code) {
    tryCatch(
      {
        seeded(rlang::eval_tidy(code))
        NULL
      },
      modelparts_error = identity,
      modelparts_warning = identity,
      modelparts_note = identity
    )
  }
  # The text of a cause is another package's, and changes with it.
  text_of <- function(condition) {
    condition$parent <- NULL
    trimws(gsub("\n +", " ", conditionMessage(condition)))
  }
  found <- raised(code)
  if (is.null(found)) {
    return(testthat::fail(paste(rlang::as_label(code), "raises nothing.")))
  }
  remedies <- rlang::enquos(..., .named = NULL)
  for (at in seq_along(remedies)) {
    words <- names(remedies)[at]
    expect_match(text_of(found), words, fixed = TRUE)
    again <- raised(remedies[[at]])
    expect(is.null(again), paste0("Following \"", words, "\" gives: ", again$message[1]))
  }
  # Estimates of cost are no part of the advice.
  text <- sub("needs (about )?[0-9,]+ (MB|steps)", "needs \\1<n> \\2", text_of(found))
  expect_snapshot_output(writeLines(c(paste0("<", class(found)[1], ">"), text)))
}

expect_predicts <- function(explainer, expected) {
  expect_equal(as.vector(predict(explainer)), as.vector(expected), tolerance = 1e-6)
}
