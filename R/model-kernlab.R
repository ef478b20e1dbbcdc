#' @export
model_adapter.ksvm <- function(model, ...) {
  terms <- model@terms
  support <- model@xmatrix
  columns <- colnames(if (is.list(support)) support[[1]] else support)
  is_classifier <- grepl("^((C|nu|spoc|kbb)-b?svc|classification)$", model@type)
  is_process <- inherits(model, "gausspr")
  has_probabilities <- is_classifier && (is_process || !ksvm_lacks_probabilities(model))
  default <- if (has_probabilities) "probabilities" else "response"
  predict <- function(model, newdata, type = default, ...) {
    ask <- function(rows) kernlab::predict(model, rows, type = type, ...)
    if (is.null(terms)) {
      return(on_complete_rows(as.matrix(as_model_matrix(newdata, columns)), ask))
    }
    on_rows_with(newdata, right_side_variables(terms), function(rows) {
      ask(with_dummy_levels(rows, terms, columns))
    })
  }
  new_adapter(
    predict,
    if (is_classifier) model@lev,
    features = if (is.null(terms)) columns,
    numeric = if (!is.null(terms)) names(which(attr(terms, "dataClasses")[-1] == "numeric")),
    formula = if (!is.null(terms)) stats::formula(terms),
    # An SVM's labels come from the decision values.
    decide = if (has_probabilities && !is_process) with_fixed_type(predict, "response"),
    package = "kernlab",
    record = ksvm_record,
    lacks_probabilities = !is_process && ksvm_lacks_probabilities(model),
    # kernlab's coupling is not symmetric from four classes on.
    has_negative_shares = endsWith(model@type, "svc") && length(model@lev) > 3,
    engine = new_engine("ksvm", read_ksvm, honoured = "type")
  )
}

#' @export
model_adapter.gausspr <- model_adapter.ksvm

ksvm_lacks_probabilities <- function(model) is.null(unlist(model@prob.model))

# `arguments`: a named list: those of `predict()`.
read_ksvm <- function(model, data, arguments, threads) {
  is_regression <- model@type %in% c("eps-svr", "nu-svr", "eps-bsvr")
  if (!is_regression && !model@type %in% c("C-svc", "nu-svc", "C-bsvc")) {
    unreadable("the SVM is of type ", quoted(model@type))
  }
  kernel <- ksvm_kernel(model@kernelf)
  by_decision <- if (is_regression) list else identity
  vectors <- by_decision(model@xmatrix)
  if (!is.list(vectors) || !all(vapply(vectors, is.matrix, NA))) {
    unreadable("the SVM does not hold its support vectors as matrices")
  }
  sizes <- vapply(vectors, nrow, 1L)
  spec <- list(
    kernel = kernel,
    vectors = do.call(rbind, vectors),
    members = split_by_index(seq_len(sum(sizes)), rep.int(seq_along(sizes), sizes), length(sizes)),
    weights = by_decision(model@coef),
    thresholds = model@b,
    output = ksvm_output(model, arguments$type, is_regression)
  )
  terms <- if (!is.matrix(data)) model@terms
  encoding <- point_encoding(data, terms, keeps_gaps = is_regression && is.null(terms))
  gives_labels <- !is.null(spec$output$labels)
  gives_factor <- gives_labels && is.character(model@lev)
  new_reading(
    read_machine(spec, model@scaling$scaled, model@scaling$x.scale),
    encoding,
    classes = if (!is.null(spec$output$n_classes)) as.character(model@lev),
    extract = if (gives_factor) level_marks,
    complete = if (gives_factor) factor_like,
    # A squared distance may round either way at its ninth decimal.
    tolerance = if (gives_labels) {
      0
    } else if (kernel$name == "laplace") {
      1e-8
    }
  )
}

# The `kernel` of a machine.
ksvm_kernel <- function(kernel) {
  names <- c(
    vanillakernel = "linear",
    polykernel = "polynomial",
    rbfkernel = "radial",
    laplacekernel = "laplace",
    tanhkernel = "tanh"
  )
  if (!class(kernel)[1] %in% names(names)) {
    unreadable("its kernel is of class ", quoted(class(kernel)[1]))
  }
  given <- kernel@kpar
  if (!all(lengths(given) == 1) || !(given$degree %||% 1) %in% 0:1000) {
    unreadable("its kernel has a fractional degree, or a parameter that is not one number")
  }
  list(
    name = names[[class(kernel)]],
    gamma = given$sigma %||% given$scale,
    offset = given$offset,
    degree = given$degree
  )
}

# The `output` of a machine.
# `type`: the argument of `predict()`, which may be cut short.
ksvm_output <- function(model, type, is_regression) {
  types <- c(
    "response",
    if (!is_regression && !ksvm_lacks_probabilities(model)) "probabilities",
    if (!is_regression && length(model@b) == 1) "decision"
  )
  completed <- if (rlang::is_string(type)) types[pmatch(type, types, 0)]
  type <- read_type(if (length(completed) == 1) completed else type, types)
  if (is_regression || type == "decision") {
    number_output(model@scaling$y.scale)
  } else if (type == "probabilities") {
    list(
      coupling = "kernlab",
      n_classes = model@nclass,
      slopes = vapply(model@prob.model, `[[`, 1, "A"),
      intercepts = vapply(model@prob.model, `[[`, 1, "B")
    )
  } else if (is.character(model@lev)) {
    list(coupling = "kernlab", labels = level_marks(seq_len(model@nclass)))
  } else {
    list(coupling = "kernlab", labels = as.double(model@lev))
  }
}

# Give factors the levels of training, for a model that keeps only the names of its dummies.
# `columns`: the names of the training matrix, without an intercept.
with_dummy_levels <- function(data, terms, columns) {
  kinds <- attr(terms, "dataClasses")[-1]
  categorical <- names(kinds)[kinds %in% c("factor", "character", "ordered", "logical")]
  if (length(categorical) == 0 || is.null(columns)) {
    return(data)
  }
  terms <- stats::delete.response(terms)
  # kernlab makes the names syntactic, beside that of the target.
  spell <- function(names) make.names(c("y", names), unique = TRUE)[-1]
  is_as_trained <- function(data) {
    found <- try_or(setdiff(colnames(stats::model.matrix(terms, data)), "(Intercept)"))
    identical(found, columns) || identical(spell(found), columns)
  }
  if (is_as_trained(data)) {
    return(data)
  }
  labels <- attr(terms, "term.labels")
  for (name in intersect(names(kinds)[kinds %in% c("factor", "character")], names(data))) {
    # Without an intercept, the first factor has a dummy for every level.
    is_first <- identical(name, intersect(gsub("^`|`$", "", labels), categorical)[1])
    others <- setdiff(c(categorical, labels), name)
    levels <- dummy_levels(
      data[[name]],
      name,
      columns,
      others,
      attr(terms, "intercept") || !is_first
    )
    data[[name]] <- if (is.null(levels)) data[[name]] else factor(data[[name]], levels)
  }
  if (!is_as_trained(data)) {
    fail(
      "levels",
      c(
        "The levels of {.val {categorical}} are not those of training.",
        i = "Give factors with all the levels of the training data, in the same order."
      )
    )
  }
  data
}

# The levels that would give a variable's dummies among `columns`, or `NULL` if that is not clear.
dummy_levels <- function(values, name, columns, others, has_baseline) {
  spell <- if (identical(make.names(columns), columns)) make.names else identity
  quote_name <- function(name) vapply(lapply(name, as.symbol), deparse, "", backtick = TRUE)
  prefix <- spell(quote_name(name))
  longer <- Filter(function(other) startsWith(other, prefix), spell(others))
  is_foreign <- function(column) any(startsWith(column, longer))
  own <- Filter(Negate(is_foreign), columns[startsWith(columns, prefix)])
  if (any(grepl(":", others, fixed = TRUE))) {
    is_product <- function(column) any(startsWith(column, outer(own, c(":", "."), paste0)))
    own <- Filter(Negate(is_product), own)
  }
  seen <- observed_classes(values)
  at <- match(spell(paste0(quote_name(name), seen)), own)
  is_ambiguous <- anyDuplicated(at, incomparables = NA) || any(paste0(own[at], ".1") %in% own)
  if (!is_ambiguous && sum(is.na(at)) <= has_baseline) {
    levels <- replace(substring(own, nchar(prefix) + 1), at[!is.na(at)], seen[!is.na(at)])
    c(if (has_baseline) c(seen[is.na(at)], ".baseline")[1], levels)
  }
}

ksvm_record <- function(model) {
  # Of a classifier, the support vectors between the first two classes.
  vectors <- if (is.list(model@xmatrix)) model@xmatrix[[1]] else model@xmatrix
  scaling <- as.list(model@scaling)
  list(x = unscaled_points(vectors, scaling$scaled, scaling$x.scale))
}
