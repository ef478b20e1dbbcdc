#' @export
model_adapter.earth <- function(model, ...) {
  glm <- model$glm.list[[1]]
  classes <- if (is.character(model$levels)) model$levels
  default <- if (earth_lacks_probabilities(model)) "class" else "response"
  predict <- function(model, newdata, type = default, ...) {
    variables <- if (is.null(model$terms)) {
      gsub("^`|`$", "", model$namesx)
    } else {
      right_side_variables(model$terms)
    }
    if (is.null(model$terms)) {
      newdata <- earth_columns(newdata, variables)
    }
    predicted <- on_rows_with(newdata, variables, function(rows) {
      stats::predict(model, rows, type = type, ...)
    })
    # Each class has a model of its own, so their probabilities need not sum to 1.
    if (type == "response" && length(classes) > 2 && is.matrix(predicted)) {
      predicted <- `colnames<-`(predicted / rowSums(predicted), classes)
    }
    if (NCOL(predicted) == 1) as.vector(predicted) else predicted
  }
  adapter <- if (is.null(classes)) {
    family_adapter(predict, glm$family, glm$y)
  } else {
    new_adapter(
      predict,
      classes,
      is_binomial = if (default != "class") TRUE,
      link = if (length(classes) == 2) family_link(glm$family)
    )
  }
  with_fields(
    adapter,
    prepare = earth_recoder(model),
    lacks_offset = function(data) {
      !is.null(model$call$offset) || is_offset_outside(model$terms, data)
    },
    package = "earth",
    record = earth_record,
    lacks_probabilities = default == "class",
    engine = new_engine(
      "earth",
      read_earth,
      honoured = "type",
      plain_call = without_arguments,
      # The adapter rescales the probabilities of more classes.
      is_reworked = length(model$levels) > 2
    )
  )
}

# The `prepare` function of a fit, which takes a factor's dummies by position and keeps no
# contrasts.
earth_recoder <- function(model) {
  classes <- attr(model$terms, "dataClasses")
  as_trained <- function(x, levels, name) {
    trained <- colnames(model$modvars)[which(model$modvars[name, ] > 0)]
    is_ordered <- if (is.null(classes)) {
      paste0(name, ".L") %in% trained
    } else {
      classes[name] == "ordered"
    }
    levels <- levels %||% levels(as.factor(x))
    x <- factor(x, levels, exclude = if (!anyNA(levels)) NA, ordered = isTRUE(is_ordered))
    made <- if (nlevels(x) > 1) {
      paste0(name, colnames(stats::contrasts(x)) %||% seq_len(nlevels(x) - 1))
    }
    # Other formulas, calls and quoted names give columns that do not show the coding.
    terms <- c(attr(model$terms, "order"), attr(model$terms, "intercept"))
    is_plain <- isTRUE(all(terms == 1, startsWith(trained, name), length(trained) > 0))
    if (is_plain && (length(made) != length(trained) || !all(startsWith(trained, made)))) {
      fail(
        "levels",
        c(
          "earth was fitted on the columns {.val {trained}}, which {.val {name}} does not give.",
          i = "Give it all the levels of training, in their order. Fit with R's default contrasts."
        )
      )
    }
    x
  }
  names <- rownames(model$modvars)
  levels <- if (is.null(classes)) {
    rlang::rep_named(names, list(NULL))
  } else {
    model$xlevels[intersect(names(model$xlevels), names)]
  }
  function(data) recode_columns(data, levels, as_trained)
}

# The columns of a fit without a formula, in its order and under its names.
earth_columns <- function(data, features) {
  # earth numbers the columns of an unnamed matrix.
  is_invented <- !all(features %in% colnames(data)) &&
    identical(features, paste0(sub("1$", "", features[1]), seq_along(features)))
  columns <- match_features(data, if (is_invented) paste0("V", seq_along(features)) else features)
  stats::setNames(as.data.frame(as_model_frame(take_columns(data, columns))), features)
}

# Whether a factor was fitted by least squares, whose scores are no probabilities.
earth_lacks_probabilities <- function(model) {
  family <- model$glm.list[[1]]$family$family
  is.character(model$levels) && !isTRUE(family %in% c("binomial", "quasibinomial"))
}

# `arguments`: a named list: those of `predict()`.
read_earth <- function(model, data, arguments, threads) {
  type <- read_type(arguments$type, c("link", "response", "earth"))
  is_glm <- !is.null(model$glm.list) && type != "earth"
  beta <- unname(if (is_glm) model$glm.coefficients else model$coefficients)
  sum <- hinge_sum(model, replace(beta, is.na(beta), 0), data)
  if (!is.null(attr(model$terms, "offset"))) {
    design <- new_design(model$terms, NULL, NULL)
    offsets <- design_sum(
      without_variables(design, !design$is_offset),
      matrix(0, 1, ncol(beta)),
      data
    )
    sum <- join_sums(list(sum, offsets))
  }
  read_sum(sum, if (is_glm && type == "response") model$glm.list[[1]]$family$link else "identity")
}

# The sum of products of hinges, each of which is a feature.
# `beta`: a row for each selected term, and a column for each response.
hinge_sum <- function(model, beta, data) {
  directions <- model$dirs[model$selected.terms, , drop = FALSE]
  cells <- which(directions != 0)
  if (length(cells) == 0) {
    unreadable("the model uses no column")
  }
  column <- col(directions)[cells]
  used <- unique(column)
  inputs <- earth_inputs(model, used, data)
  input <- match(column, used)
  cuts <- model$cuts[model$selected.terms, , drop = FALSE][cells]
  hinge <- function(values, direction, cut) {
    # A column that enters as it stands has the direction 2.
    if (direction == 2) values else pmax.int(direction * (values - cut), 0)
  }
  encode <- function(data) {
    engine_table(Map(hinge, inputs$evaluate(data)[input], directions[cells], cuts), nrow(data))
  }
  members <- split_by_index(seq_along(cells), row(directions)[cells], nrow(directions))
  list(
    terms = lapply(seq_along(members)[-1], function(at) linear_term(members[[at]], beta[at, ])),
    constant = beta[1, ],
    encoding = list(
      encode = encode,
      source = inputs$source[input],
      is_column = logical(length(cells)),
      features = colnames(directions)[column],
      mixed = inputs$mixed
    ),
    n_levels = integer(length(cells))
  )
}

# Some columns of the model matrix, as inputs.
earth_inputs <- function(model, used, data) {
  plain <- plain_earth_inputs(model, used, data)
  if (!is.null(plain)) {
    return(plain)
  }
  pick <- function(columns) {
    at <- which(columns != "(Intercept)")
    if (length(at) != ncol(model$dirs)) {
      unreadable("its formula makes other columns than in training")
    }
    at[used]
  }
  encoding <- design_encoding(model$terms, data, model$xlevels, columns = pick)
  evaluate <- function(data) {
    design <- unname(encoding$encode(data)$blocks[[1]])
    lapply(seq_along(used), get_column, data = design)
  }
  list(source = encoding$source, mixed = encoding$mixed, evaluate = evaluate)
}

# The same without the cost of a model matrix, or `NULL` unless each is a column or its dummy.
plain_earth_inputs <- function(model, used, data) {
  names <- colnames(model$dirs)[used]
  variables <- names
  levels <- vector("list", length(used))
  if (!is.null(model$terms)) {
    members <- model$modvars[, used, drop = FALSE] != 0
    # A formula that asks for no intercept leaves this table shifted, with a gap.
    if (length(members) == 0 || anyNA(model$modvars) || any(colSums(members) != 1)) {
      return(NULL)
    }
    variables <- rownames(members)[row(members)[members]]
    levels <- as.list(model$xlevels)[variables]
  }
  dummies <- unlist(Map(match, substring(names, nchar(variables) + 1), levels), use.names = FALSE)
  classes <- attr(model$terms, "dataClasses")[variables] %||% "numeric"
  is_dummy <- classes %in% c("factor", "character") & startsWith(names, variables) & !is.na(dummies)
  is_number <- classes %in% "numeric" & names == variables
  if (!all(is_number | is_dummy & getOption("contrasts")[1] == "contr.treatment")) {
    return(NULL)
  }
  inputs <- named_inputs(variables, data)
  convert <- function(values, levels, dummy) {
    values <- as_strict_feature(values, levels)
    if (is.na(dummy)) values else as.double(values == dummy)
  }
  evaluate <- function(data) Map(convert, inputs$evaluate(data), levels, dummies)
  list(source = inputs$source, evaluate = evaluate)
}

earth_record <- function(model) {
  if (is.null(model$glm.list) && is.null(model$offset)) {
    fitted_record(model)
  } else {
    list(names = rownames(model$residuals))
  }
}
