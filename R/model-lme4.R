# lmer and glmer.

#' @export
model_adapter.merMod <- function(model, ...) {
  load_packages("lme4")
  terms <- stats::terms(model)
  frame <- stats::model.frame(model)
  fixed <- frame[intersect(names(frame)[-1], all.vars(terms))]
  family <- stats::family(model)
  predict <- function(model, newdata, type = "response", ...) {
    # These arguments can make a row's group needless.
    is_grouped <- !any(c("re.form", "allow.new.levels") %in% ...names())
    variables <- right_side_variables(if (is_grouped) stats::formula(model) else terms)
    on_rows_with(newdata, variables, function(rows) {
      # A mix of rows can put a class into another school. That pair has no effect of its own.
      if (is_grouped && has_known_groups(rows, frame[crossed_groups(model)])) {
        stats::predict(model, rows, type = type, allow.new.levels = TRUE, ...)
      } else {
        stats::predict(model, rows, type = type, ...)
      }
    })
  }
  family_adapter(
    predict,
    family,
    frame[[1]],
    levels = stats::.getXlevels(terms, frame),
    numeric = names(Filter(is.numeric, fixed)),
    # predict() drops the `offset` argument of the fit.
    lacks_offset = function(data) "(offset)" %in% names(frame) || is_offset_outside(terms, data),
    offset = if (is.null(attr(terms, "offset"))) {
      list(link = with_fixed_type(predict, "link"), inverse = family$linkinv)
    },
    package = "lme4",
    record = function(model) frame_record(model, model@frame),
    engine = new_engine(
      c("lmerMod", "glmerMod", "lmerModLmerTest"),
      read_mixed,
      honoured = c("type", "re.form", "allow.new.levels", "na.action")
    ),
    on_error = if (!is.null(crossed_groups(model))) advise_on_groups,
    dalex = if (!is.null(crossed_groups(model))) "fails"
  )
}

# The columns that make up the groups, if some group crosses or nests several.
crossed_groups <- function(model) {
  groups <- names(model@cnms)
  crossed <- setdiff(grep(":", groups, fixed = TRUE, value = TRUE), names(model@frame))
  if (length(crossed) > 0) {
    parts <- lapply(crossed, function(group) all.vars(str2lang(group)))
    intersect(c(groups, unlist(parts)), names(model@frame))
  }
}

has_known_groups <- function(rows, trained) {
  is_known <- function(name) all(unique(rows[[name]]) %in% trained[[name]])
  length(trained) > 0 && all(vapply(names(trained), is_known, NA))
}

advise_on_groups <- function(error) {
  if (grepl("new levels detected in newdata: [^ ]*:", conditionMessage(error))) {
    fail(
      "predict",
      parent = error,
      c(
        "lme4 has not seen some pairs of nested groups. Mixing the rows' values makes such pairs.",
        i = "Pass {.code allow.new.levels = TRUE} to {.fn predict} in your function."
      )
    )
  }
}

#' @export
model_adapter.nlmerMod <- function(model, ...) {
  predict <- function(...) {
    fail(
      "model",
      c("lme4 cannot predict new rows from an {.fn nlmer} fit.", i = predict_function_advice)
    )
  }
  new_adapter(predict, package = "lme4", record = function(model) frame_record(model, model@frame))
}

# `arguments`: a named list: those of `predict()`.
read_mixed <- function(model, data, arguments, threads) {
  type <- read_type(arguments$type, c("link", "response"))
  check_whole_frame(data, arguments)
  asked <- arguments$re.form
  if (!is.null(asked) && !deparse1(asked) %in% c("NA", "~0")) {
    unreadable("predict() is asked for some of the random effects")
  }
  frame <- model@frame
  contrasts <- attr(lme4::getME(model, "X"), "contrasts")
  fixed <- mixed_design(stats::terms(model), frame, contrasts)
  sums <- list(design_sum(fixed, lme4::fixef(model, add.dropped = TRUE), data))
  if (is.null(asked)) {
    blocks <- rep.int(seq_along(model@cnms), diff(model@Gp))
    effects <- split_by_index(as.vector(lme4::getME(model, "b")), blocks, length(model@cnms))
    random <- function(group, columns, effects) {
      slopes <- random_slopes(model, columns, matrix(effects, length(columns)), data)
      by_group(slopes, group_encoding(model, group, data, isTRUE(arguments$allow.new.levels)))
    }
    sums <- c(sums, Map(random, names(model@cnms), model@cnms, effects))
  }
  is_linked <- type == "response" && inherits(model, "glmerMod")
  read_sum(join_sums(sums), if (is_linked) stats::family(model)$link else "identity")
}

# The design of some of a mixed model's terms, with their variables as in training.
# `contrasts`: a named list, or `NULL` for those of the frame's factors.
mixed_design <- function(terms, frame, contrasts = NULL) {
  whole <- attr(frame, "terms")
  factors <- Filter(is.factor, unclass(frame))
  design <- new_design(
    terms,
    lapply(factors, levels),
    contrasts %||% lapply(factors, attr, "contrasts"),
    vapply(frame, stats::.MFclass, "")
  )
  frozen <- predictor_expressions(whole)[names(design$expressions)]
  design$expressions[lengths(frozen) > 0] <- frozen[lengths(frozen) > 0]
  design$env <- environment(whole) %||% design$env
  design
}

# What one random term adds, as a sum with an output for each group and a last for new groups.
# `columns`: the columns of the term's model matrix.
# `effects`: a row for each of those, and a column for each group.
random_slopes <- function(model, columns, effects, data) {
  effects <- cbind(effects, 0)
  if (identical(columns, "(Intercept)")) {
    return(list(constant = c(effects)))
  }
  rows <- model@frame[1, , drop = FALSE]
  has_columns <- function(terms) identical(colnames(stats::model.matrix(terms, rows)), columns)
  terms <- Find(has_columns, random_sides(stats::formula(model)[[3]])) %||%
    unreadable("a random term is not in the model's formula")
  design_sum(mixed_design(terms, model@frame), effects, data)
}

# The terms that stand before each bar of a formula. Before `||`, each also stands alone.
random_sides <- function(expression) {
  if (!rlang::is_call(expression, c("|", "||"))) {
    parts <- if (is.call(expression) && !rlang::is_call(expression, "I")) as.list(expression)[-1]
    return(unlist(lapply(parts, random_sides), recursive = FALSE))
  }
  side <- stats::terms(stats::as.formula(call("~", expression[[2]])))
  alone <- function(label) stats::terms(stats::reformulate(label, intercept = FALSE))
  c(list(side), if (rlang::is_call(expression, "||")) lapply(labels(side), alone))
}

# The encoding of a grouping factor, which may cross several columns.
# `takes_new`: whether a new or missing level gets the code after the last.
group_encoding <- function(model, group, data, takes_new) {
  crossed <- function(expression) {
    is_crossed <- rlang::is_call(expression, c(":", "("))
    if (is_crossed) unlist(lapply(as.list(expression)[-1], crossed)) else list(expression)
  }
  parts <- if (group %in% names(data)) list(as.symbol(group)) else crossed(str2lang(group))
  inputs <- formula_inputs(parts, data, environment(stats::formula(model)))
  levels <- levels(model@flist[[group]])
  code <- function(values) match(do.call(paste, c(values, sep = ":")), levels)
  encode <- function(data) {
    values <- inputs$evaluate(data)
    codes <- on_distinct_rows(values, code)
    if (anyNA(codes) && !takes_new) {
      unreadable("a row is in no group that the model has seen")
    }
    engine_table(list(replace(codes, is.na(codes), length(levels) + 1L)), nrow(data))
  }
  source <- if (length(parts) == 1) inputs$source else NA_integer_
  list(
    encode = encode,
    source = source,
    is_column = FALSE,
    features = group,
    mixed = if (is.na(source)) intersect(unlist(lapply(parts, all.vars)), names(data))
  )
}

# The sum that takes, for each row, the output of its group.
by_group <- function(sum, groups) {
  group <- length(sum$n_levels) + 1L
  crossed <- function(term) linear_term(c(term$features, group), term$coefficients)
  list(
    terms = c(list(linear_term(group, sum$constant)), lapply(sum$terms, crossed)),
    constant = 0,
    encoding = join_encodings(c(if (group > 1) list(sum$encoding), list(groups))),
    n_levels = c(sum$n_levels, length(sum$constant))
  )
}
