# Permuting the columns that features combine, with the least of the outer code.
#
# Such features depend on the `mixed` columns alone, so the outer code need see each combination of
# their values only once. The rows that it makes then serve the engine as donors.

# The mixer for the groups that hold a shortcut's mixed columns.
for_mixed_groups <- function(mixer, n_rows) {
  shortcut <- mixer$shortcut
  is_small <- nrow(mixer$data) * length(shortcut$source) <= 2^22 &&
    4 * n_rows <= through_rows(mixer$predictor, mixer$data)
  if (!is_small || !has_independent_rows(mixer$predictor)) {
    return(in_r(mixer))
  }
  # Any feature without a source then moves with the mixed columns.
  mixer$shortcut$source[is.na(shortcut$source)] <- shortcut$mixed[1]
  replace(mixer, "is_combining", TRUE)
}

is_combining <- function(mixer) isTRUE(mixer$is_combining)

combination_scorer <- function(mixer, run, frame) {
  shortcut <- mixer$shortcut
  model <- local_chosen_model(mixer$shortcut, frame)
  own <- unname(dense_values(shortcut$features))
  wide <- replace(run, "groups", list(lapply(run$groups, union, shortcut$mixed)))
  first_alike <- new_combiner(run, shortcut$mixed)
  function(handle, batch, progress) {
    questions <- checked(.Call(wrap__run_questions, handle, NULL, NULL, run$groups))
    asked <- list(
      group = questions$group,
      row = batch$rows[questions$row],
      donor = batch$rows[questions$donor]
    )
    first <- first_alike(asked)
    new <- which(first == seq_along(first) & asked$group > 0)
    sources <- question_sources(lapply(asked, `[`, new), run$groups, ncol(mixer$data))
    data <- take_rows(mixer$data, asked$row[new], sources, keep_names = FALSE)
    features <- rbind(
      own,
      if (length(new) > 0) dense_values(direct_features(mixer$predictor, mixer$shortcut, data))
    )
    bound <- local_handle(bind_features(model, engine_table(features), mixer, wide))
    donors <- nrow(own) + match(first, new)
    rows <- asked$row[asked$group == 0]
    predict <- function(group) {
      moved <- if (group > 0) list(group, donors[asked$group == group])
      predict_bound(bound, nrow(features), rows, moved[[1]], moved[[2]], mixer$predictor$threads)
    }
    predicted <- do.call(rbind, lapply(c(0L, batch$groups), predict))
    if (!is.null(shortcut$finish)) {
      predicted <- task_values(shortcut, predicted, take(row_values(mixer$data)$offset, asked$row))
    }
    score_answers(handle, questions, predicted, mixer, run)
  }
}

# A function that gives each question the first of its group that makes the same features. Those are
# the questions with the same values in the group and in the mixed columns.
# Gives a function of a list of questions, as for `answer_questions()`, about the data's rows.
new_combiner <- function(run, mixed) {
  n_rows <- nrow(run$data)
  kinds <- function(columns) {
    if (length(columns) > 0) first_alike_rows(run$data, columns) else integer(n_rows)
  }
  sides <- function(moved) list(donor = kinds(moved), row = kinds(setdiff(mixed, moved)))
  of_group <- replace(run$groups, run$is_active, lapply(run$groups[run$is_active], sides))
  function(asked) {
    first <- seq_along(asked$row)
    for (group in setdiff(unique(asked$group), 0)) {
      at <- which(asked$group == group)
      kind <- of_group[[group]]
      keys <- kind$donor[asked$donor[at]] + as.double(n_rows) * kind$row[asked$row[at]]
      first[at] <- at[match(keys, keys)]
    }
    first
  }
}
