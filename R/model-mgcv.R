# gam and bam.

#' @export
model_adapter.gam <- function(model, ...) {
  family <- model$family
  terms <- if (is.list(model$pterms)) model$pterms else list(model$pterms)
  adapter <- switch(
    family$family,
    "Cox PH" = gam_cox_adapter(model),
    "multinom" = new_adapter(predict_type("response"), 0:length(terms), link = new_link("softmax")),
    if (startsWith(family$family, "Ordered Categorical")) {
      gam_ordinal_adapter(family$getTheta(TRUE))
    } else if (inherits(family, "general.family")) {
      new_adapter(predict_gam_mean)
    } else {
      # A family with its own predict() has more than a link between the predictor and the mean.
      if (is.null(family$predict)) {
        offset <- list(link = gam_link, inverse = family$linkinv)
        family_adapter(predict_type("response"), family, model$model[[1]], offset = offset)
      } else {
        new_adapter(predict_type("response"))
      }
    }
  )
  with_fields(
    adapter,
    formula = if (is.list(model$formula)) model$formula[[1]],
    lacks_offset = function(data) {
      # predict() drops the `offset` argument of the fit.
      any(model$model[["(offset)"]] != 0) || any(vapply(terms, is_offset_outside, NA, data))
    },
    package = "mgcv",
    damage = if (length(model$coefficients) > sum(model$nsdf)) lacking_part(model, "smooth"),
    matches_curves = matches_gam_curves,
    engine = new_engine(
      c("gam glm lm", "bam gam glm lm", "gam"),
      read_gam,
      honoured = c("type", "discrete", "na.action"),
      ignored = c("block.size", "n.threads", "gc.level"),
      plain_call = function(call) list(fit = call$fit, arguments = list(discrete = FALSE))
    ),
    dalex = "ignores_column"
  )
}

# The linear predictor without any offset.
gam_link <- function(model, newdata, type = NULL, ...) {
  if (is.null(attr(model$pterms, "offset"))) {
    return(as.vector(predict_type("link")(model, newdata, ...)))
  }
  model$terms <- zero_offset_terms(model$terms)
  model$pterms <- zero_offset_terms(model$pterms)
  needed <- all.vars(attr(stats::delete.response(model$terms), "predvars"))
  needed <- c(intersect(all.vars(model$pred.formula), needed), ".zero_offset")
  formula <- stats::reformulate(sprintf("`%s`", needed))
  model$pred.formula <- structure(formula, full = formula)
  # A discrete bam would evaluate the offset anew.
  model$dinfo <- NULL
  as.vector(stats::predict(model, with_zero_offset(newdata), type = "link", ...))
}

gam_ordinal_adapter <- function(cuts) {
  classes <- seq_len(length(cuts) + 1)
  inverse <- function(link) unname(ordinal_probabilities(link, cuts, stats::plogis, classes))
  new_adapter(predict_type("response"), classes, offset = list(link = gam_link, inverse = inverse))
}

gam_cox_adapter <- function(model) {
  baseline <- model$family$data
  strata <- if (is.matrix(model$y)) {
    function(data) {
      target <- model$formula[[2]]
      # The time may be absent, so only the second column is evaluated.
      column <- if (rlang::is_call(target, "cbind", 2)) target[[3]] else bquote(.(target)[, 2])
      if (!all(all.vars(column) %in% colnames(data))) {
        fail("data", "The data lack {.val {all.vars(column)}}, which holds the model's strata.")
      }
      as.numeric(eval(column, as_model_frame(data), environment(model$formula)))
    }
  }
  # Its "response" is the survival to each row's own time.
  predict <- predict_type("link")
  curves <- function(model, newdata, times, type = NULL, ...) {
    # mgcv keeps the baseline from the last time to the first.
    steps <- split(seq_along(baseline$tr), if (is.null(strata)) 1 else baseline$tr.strat)
    hazards <- lapply(lapply(steps, rev), function(at) {
      c(0, baseline$h[at])[findInterval(times, baseline$tr[at]) + 1]
    })
    of_row <- if (is.null(strata)) rep.int(1, nrow(newdata)) else strata(newdata)
    hazard_curves(predict(model, newdata, ...), as.character(of_row), hazards)
  }
  new_adapter(
    predict,
    type = "survival",
    formula = gam_cox_formula(model),
    risk = "the log of the relative hazard",
    offset = list(link = gam_link, inverse = identity),
    curves = curves,
    strata = strata
  )
}

# The formula with its outcome in survival's form. The weights are the status.
gam_cox_formula <- function(model) {
  formula <- model$formula
  time <- if (rlang::is_call(formula[[2]], "cbind")) formula[[2]][[2]] else formula[[2]]
  formula[[2]] <- call("Surv", time, model$call$weights %||% 1)
  formula
}

matches_gam_curves <- function(model, rows, times, curves) {
  at_time <- function(time) {
    rows[[all.vars(model$formula[[2]])[1]]] <- time
    as.vector(stats::predict(model, rows, type = "response"))
  }
  predictions_agree(curves, vapply(times, at_time, numeric(nrow(rows))), 1e-6)
}

# The mean under a family with several parameters.
predict_gam_mean <- function(model, newdata, type = "response", ...) {
  family <- model$family$family
  if (!family %in% c("gaulss", "gammals", "twlss", "ziplss")) {
    fail(
      "model",
      c("mgcv predicts no single mean for the family {.val {family}}.", i = predict_function_advice)
    )
  }
  as.matrix(predict_type(type)(model, newdata, ...))[, 1]
}

# `arguments`: a named list: those of `predict()`.
read_gam <- function(model, data, arguments, threads) {
  type <- read_type(arguments$type, c("link", "response"))
  check_whole_frame(data, arguments)
  family <- model$family
  is_ordered <- type == "response" && startsWith(family$family, "Ordered Categorical")
  if (is.list(model$pterms) || type == "response" && !is.null(family$predict) && !is_ordered) {
    unreadable("its family needs more than one linear predictor and a link")
  }
  if (!is.null(model$dinfo) && !isFALSE(arguments$discrete)) {
    unreadable("a discrete bam rounds each row by the others, unless given discrete = FALSE")
  }
  smooths <- lapply(model$smooth, smooth_sum, model, data)
  sum <- join_sums(c(list(gam_parametric_sum(model, data)), smooths))
  sum$constant <- sum$constant - sum(model$Xcentre * model$coefficients)
  if (is_ordered) {
    return(read_ordered(sum, family$getTheta(TRUE), "logistic"))
  }
  read_sum(sum, if (type == "response") family$link else "identity")
}

gam_parametric_sum <- function(model, data) {
  # A factor that only interacts gets the default contrasts.
  contrasts <- model$contrasts[names(model$contrasts) %in% labels(model$pterms)]
  design <- new_design(model$pterms, model$xlevels, contrasts)
  beta <- model$coefficients[seq_len(model$nsdf)]
  if (isTRUE(model$family$drop.intercept)) {
    design$has_intercept <- TRUE
    beta <- c(0, beta)
  }
  sum <- design_sum(design, beta, data)
  check_gam_sources(sum$encoding$source)
  sum
}

# mgcv evaluates its variables on blocks of complete rows, so none may depend on other rows.
check_gam_sources <- function(source) {
  if (anyNA(source)) {
    unreadable("a variable of its formula is not made row by row from one column")
  }
}

# One smooth as a feature, times its `by` variable if it has one.
smooth_sum <- function(smooth, model, data) {
  has_by <- smooth$by != "NA"
  names <- c(smooth$term, if (has_by) smooth$by)
  parse <- function(name) if (name %in% names(data)) as.symbol(name) else str2lang(name)
  inputs <- formula_inputs(lapply(names, parse), data, asNamespace("mgcv"))
  check_gam_sources(inputs$source)
  levels <- lapply(.subset(model$model, names), levels)
  own <- seq_along(smooth$term)
  source <- unique(inputs$source[own])
  encode <- function(data) {
    values <- Map(as_strict_feature, inputs$evaluate(data), levels)
    if (any(lengths(values) != nrow(data))) {
      unreadable("a smooth takes a matrix")
    }
    curve <- on_distinct_rows(values[own], function(values) smooth_values(smooth, model, values))
    engine_table(c(list(curve), values[-own]), nrow(data))
  }
  by_levels <- if (has_by) levels[[length(levels)]]
  weights <- if (is.null(by_levels)) 1 else as.double(by_levels == smooth$by.level)
  list(
    terms = list(linear_term(seq_len(1 + has_by), weights)),
    constant = 0,
    encoding = list(
      encode = encode,
      source = c(if (length(source) == 1) source else NA_integer_, inputs$source[-own]),
      is_column = logical(1 + has_by),
      features = c(smooth$label, names[-own]),
      mixed = if (length(source) > 1) names(data)[source]
    ),
    n_levels = c(0L, if (has_by) length(by_levels))
  )
}

# What a smooth adds where its `by` variable is 1, or has the smooth's level.
# `values`: a list: the numbers or level codes of each of the smooth's variables.
smooth_values <- function(smooth, model, values) {
  size <- length(values[[1]])
  names(values) <- smooth$term
  if (smooth$by != "NA" && !smooth$by %in% smooth$term) {
    level <- match(smooth$by.level, levels(model$model[[smooth$by]]))
    values[[smooth$by]] <- rep.int(c(level, 1L)[1], size)
  } else {
    smooth$by <- "NA"
  }
  for (name in names(values)) {
    trained <- .subset2(model$model, name)
    attributes(values[[name]]) <- if (is.factor(trained)) attributes(trained)[c("levels", "class")]
  }
  # The model's own predict() then meets the same fault, and reports it in its own words.
  basis <- try_or(
    mgcv::PredictMat(smooth, values, size),
    unreadable("a smooth fails on these data")
  )
  beta <- model$coefficients[smooth$first.para:smooth$last.para]
  as.vector(basis %*% beta) + (attr(basis, "offset") %||% 0)
}
