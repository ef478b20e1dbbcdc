# coxph and survreg.

#' @export
model_adapter.coxph <- function(model, ...) {
  new_adapter(
    predict_coxph,
    type = "survival",
    risk = "the log of the relative hazard",
    offset = list(link = survival_link, inverse = identity),
    lacks_offset = function(data) is_offset_outside(model$terms, data),
    # survfit() has no curves for new rows of a frailty model.
    curves = if (!any(grepl("frailty[.a-z]*\\(", labels(model$terms)))) coxph_curves,
    strata = strata_function(model),
    package = "survival",
    record = survival_record,
    matches_curves = matches_survfit,
    engine = new_engine(
      c("coxph", "coxph.penal coxph"),
      read_coxph,
      honoured = c("type", "reference", "na.action"),
      plain_call = function(call) {
        list(fit = call$fit, arguments = list(type = "lp", reference = "sample"))
      }
    )
  )
}

# `type`, `reference`: strings. By default, `predict()` would centre within each stratum.
predict_coxph <- function(model, newdata, type = "lp", reference = "sample", ...) {
  if (inherits(model, "coxphms")) {
    fail("model", c("A multi-state model has no single risk.", i = predict_function_advice))
  }
  newdata <- as_model_frame(newdata)
  at <- attr(model$terms, "specials")$strata
  has_interaction <- length(at) > 0 &&
    any(attr(model$terms, "factors")[at, attr(model$terms, "order") > 1] > 0)
  if (!has_interaction || !type %in% c("lp", "risk")) {
    return(stats::predict(without_penalty(model), newdata, type = type, reference = reference, ...))
  }
  # predict() cannot drop the strata from an interaction.
  terms <- stats::delete.response(model$terms)
  frame <- stats::model.frame(terms, newdata, na.action = stats::na.pass, xlev = model$xlevels)
  slopes <- replace(model$coefficients, is.na(model$coefficients), 0)
  design <- stats::model.matrix(terms, frame, model$contrasts)[, names(slopes), drop = FALSE]
  link <- drop(design %*% slopes) - sum(model$means * slopes) + (stats::model.offset(frame) %||% 0)
  if (type == "risk") exp(link) else link
}

# The linear predictor without its offset.
survival_link <- function(model, newdata, type = NULL, ...) {
  if (!is.null(attr(model$terms, "offset"))) {
    model$terms <- zero_offset_terms(model$terms)
    newdata <- with_zero_offset(newdata)
  }
  predict <- if (inherits(model, "coxph")) predict_coxph else stats::predict
  predict(without_penalty(model), as_model_frame(newdata), type = "lp", ...)
}

# A fit without the class whose `predict()` only passes the call on, and garbles its dots.
without_penalty <- function(model) {
  if (any(model$pterms == 2)) {
    return(model)
  }
  without_class(without_class(model, "coxph.penal"), "survreg.penal")
}

# A function of the data that gives each row's stratum, or `NULL`.
strata_function <- function(model) {
  calls <- special_calls(model$terms, attr(model$terms, "specials")$strata)
  if (length(calls) == 0) {
    return(NULL)
  }
  function(data) {
    home <- list2env(list(strata = survival::strata), parent = environment(model$terms))
    stratum_labels(lapply(calls, eval, as_model_frame(data), home))
  }
}

# Labels without the padding that `strata()` fits to the levels at hand.
# `parts`: a list of vectors: one for each `strata()` term.
stratum_labels <- function(parts) {
  labels <- gsub(" +(,|$)", "\\1", do.call(paste, c(unname(as.list(parts)), sep = ", ")))
  replace(labels, Reduce(`|`, lapply(parts, is.na)), NA)
}

# Stop at a stratum that has no baseline.
# Gives the position of each stratum in `known`.
match_strata <- function(strata, known) {
  unseen <- setdiff(strata, c(known, NA))
  if (length(unseen) > 0) {
    fail("data", "The data have strata that the model has not seen: {.val {unseen}}.")
  }
  match(strata, known)
}

# Survival under proportional hazards.
# `hazards`: a named list: each stratum's cumulative baseline hazard at the times.
hazard_curves <- function(link, strata, hazards) {
  hazards <- do.call(rbind, hazards)
  unname(exp(-take(hazards, match_strata(strata, rownames(hazards))) * exp(as.vector(link))))
}

coxph_curves <- function(model, newdata, times, ...) {
  training <- coxph_training(model)
  centre <- mean(model$linear.predictors)
  risk <- exp(model$linear.predictors - centre)
  weights <- model$weights %||% rep.int(1, length(risk))
  hazards <- lapply(split(seq_along(risk), training$strata), function(rows) {
    y <- take(unclass(training$y), rows)
    baseline_hazard(y, risk[rows], weights[rows], model$method == "efron", times)
  })
  strata <- (strata_function(model) %||% function(data) rep.int("all", nrow(data)))(newdata)
  hazard_curves(predict_coxph(model, newdata) - centre, strata, hazards)
}

matches_survfit <- function(model, rows, times, curves) {
  # survfit() looks for the training data again, which may have changed.
  frame <- stats::model.frame(model)
  slopes <- replace(model$coefficients, is.na(model$coefficients), 0)
  link <- drop(stats::model.matrix(model) %*% slopes) + (stats::model.offset(frame) %||% 0)
  is_same <- predictions_agree(diff(link), diff(model$linear.predictors), 1e-6) &&
    isTRUE(all.equal(c(unclass(coxph_training(model)$y)), c(unclass(frame[[1]])), 1e-6))
  of_row <- function(row) {
    curve <- survival::survfit(model, take(rows, row), se.fit = FALSE)
    c(1, curve$surv)[findInterval(times, curve$time) + 1]
  }
  !is_same || predictions_agree(curves, t(vapply(seq_len(nrow(rows)), of_row, times)), 1e-6)
}

# The target and the strata of training, which a fit may not hold.
coxph_training <- function(model) {
  at <- attr(model$terms, "specials")$strata
  y <- model[["y"]]
  parts <- if (length(at) == 0) {
    list("all")
  } else if (!is.null(model$strata)) {
    list(model$strata)
  }
  if (is.null(y) || is.null(parts)) {
    frame <- try_or(stats::model.frame(model))
    is_same <- NROW(frame) == length(model$linear.predictors) &&
      (is.null(y) || isTRUE(all.equal(c(unclass(y)), c(unclass(frame[[1]])), 1e-6)))
    if (!is_same) {
      fail(
        "model",
        c(
          "Survival curves need this model's training data, which are gone or have changed.",
          i = "Fit it with {.code model = TRUE}."
        )
      )
    }
    y <- y %||% survival::aeqSurv(frame[[1]])
    parts <- parts %||% frame[at]
  }
  list(y = y, strata = stratum_labels(parts))
}

# Breslow's or Efron's estimate of the cumulative hazard.
baseline_hazard <- function(y, risk, weights, is_efron, times) {
  ends <- y[, ncol(y) - 1]
  events <- which(y[, ncol(y)] == 1)
  events <- events[order(ends[events])]
  at <- ends[events]
  risk <- risk * weights
  from <- function(values) {
    sums <- rev(cumsum(risk[order(values, decreasing = TRUE)]))
    c(sums, 0)[findInterval(at, sort(values), left.open = TRUE) + 1]
  }
  at_risk <- from(ends) - if (ncol(y) == 3) from(y[, 1]) else 0
  tie <- match(at, at)
  tied_mean <- function(values) {
    (rowsum(values[events], tie)[, 1] / tabulate(tie)[unique(tie)])[match(tie, unique(tie))]
  }
  if (is_efron) {
    # Tied events leave the risk set one average row at a time.
    at_risk <- at_risk - (seq_along(at) - tie) * tied_mean(risk)
  }
  c(0, cumsum(tied_mean(weights) / at_risk))[findInterval(times, at) + 1]
}

#' @export
model_adapter.survreg <- function(model, ...) {
  load_packages("survival")
  to_time <- survreg_distribution(model)$itrans %||% identity
  inverse <- function(link, type = NULL) {
    # A risk score is high where the predicted time is short.
    if (is.null(type)) {
      -link
    } else if (type == "response") {
      to_time(link)
    } else {
      link
    }
  }
  predict <- function(model, newdata, type = NULL, ...) {
    if (is.null(type)) {
      # With the sign inside the model, the engine gives the score itself.
      model$coefficients <- -model$coefficients
      survival_link(model, newdata, ...) - summed_offsets(model$terms, newdata)
    } else if (is.null(attr(model$terms, "offset"))) {
      predict_type(type)(without_penalty(model), newdata, ...)
    } else if (type %in% c("response", "lp", "link", "linear")) {
      inverse(survreg_location(model, newdata), type)
    } else {
      fail("model", "survival drops this model's offset from predictions of type {.val {type}}.")
    }
  }
  new_adapter(
    predict,
    type = "survival",
    risk = "minus the linear predictor of the time",
    gives_times = TRUE,
    offset = list(link = survival_link, inverse = inverse),
    lacks_offset = function(data) is_offset_outside(model$terms, data),
    curves = if (is.character(model$dist)) survreg_curves,
    strata = strata_function(model),
    package = "survival",
    record = survival_record,
    matches_curves = matches_quantiles,
    engine = new_engine(
      c("survreg", "survreg.penal survreg"),
      read_survreg,
      honoured = c("type", "na.action"),
      plain_call = function(call) list(fit = call$fit, arguments = list(type = "lp")),
      # The adapter adds the offset to what predict() gives.
      is_reworked = !is.null(attr(model$terms, "offset"))
    ),
    dalex = "fails"
  )
}

survreg_distribution <- function(model) {
  if (is.character(model$dist)) survival::survreg.distributions[[model$dist]] else model$dist
}

# The linear predictor with its offset, which `predict()` drops for new rows.
survreg_location <- function(model, newdata) {
  survival_link(model, newdata) + summed_offsets(model$terms, newdata)
}

survreg_curves <- function(model, newdata, times, ...) {
  scale <- model$scale
  if (length(scale) > 1) {
    known <- stratum_labels(list(names(scale)))
    scale <- scale[match_strata(strata_function(model)(newdata), known)]
  }
  location <- survreg_location(model, newdata)
  times <- rep(times, each = length(location))
  failed <- survival::psurvreg(times, location, scale, model$dist, model$parms)
  matrix(1 - failed, length(location))
}

matches_quantiles <- function(model, rows, times, curves) {
  # predict() drops an offset, and has no precision in the tails.
  cells <- which(abs(curves - 0.5) < 0.499 & is.null(attr(model$terms, "offset")))
  time_of <- function(cell) {
    stats::predict(model, take(rows, row(curves)[cell]), type = "quantile", p = 1 - curves[cell])
  }
  predictions_agree(vapply(cells, time_of, 1), times[col(curves)[cells]], 1e-6)
}

survival_record <- function(model) {
  frame_record(model, y = model[["y"]], names = rownames(model[["y"]]))
}

# The design of the linear predictor, in which strata and clusters have no part.
survival_design <- function(model) {
  terms <- model$terms
  specials <- attr(terms, "specials")
  design <- new_design(terms, model$xlevels, model$contrasts)
  at <- seq_along(design$expressions) + attr(terms, "response")
  is_dropped <- at %in% c(specials$strata, specials$cluster)
  is_interacting <- any(design$coding[is_dropped, attr(terms, "order") > 1] > 0)
  if (is_interacting || length(c(specials$tt, specials$frailty)) > 0 || any(model$pterms == 2)) {
    unreadable("the model has a frailty, a time transform or an interaction with its strata")
  }
  without_variables(design, is_dropped)
}

# `arguments`: a named list: those of `predict()`.
read_coxph <- function(model, data, arguments, threads) {
  type <- read_type(arguments$type, c("lp", "risk"))
  check_whole_frame(data, arguments)
  reference <- arguments$reference %||% "strata"
  has_strata <- !is.null(attr(model$terms, "specials")$strata)
  if (!isTRUE(reference %in% c("sample", if (!has_strata) c("strata", "zero")))) {
    unreadable("predict() centres on the training data of each stratum")
  }
  slopes <- replace(model$coefficients, is.na(model$coefficients), 0)
  centre <- if (reference == "zero") 0 else sum(model$means * slopes)
  sum <- design_sum(survival_design(model), c(-centre, slopes), data)
  read_sum(sum, if (type == "risk") "plain_log" else "identity")
}

read_survreg <- function(model, data, arguments, threads) {
  type <- read_type(arguments$type, c("response", "lp", "link", "linear"))
  check_whole_frame(data, arguments)
  if (anyNA(model$coefficients) || type == "response" && !is.character(model$dist)) {
    unreadable("the model lacks a coefficient, or has a distribution of its own")
  }
  is_logged <- type == "response" && !is.null(survival::survreg.distributions[[model$dist]]$itrans)
  design <- survival_design(model)
  sum <- design_sum(without_variables(design, design$is_offset), model$coefficients, data)
  read_sum(sum, if (is_logged) "plain_log" else "identity")
}
