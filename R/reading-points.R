# What the readers share whose models compare a row with stored points: SVMs and nearest neighbours.

# The encoding of a method that makes one matrix of finite numbers from its data.
# `terms`: the model's `terms`, or `NULL` if the method takes the columns as they stand.
# `keeps_gaps`: whether the method predicts NA for a row with a gap. Most fail, or leave the row
#   out.
point_encoding <- function(data, terms, ..., keeps_gaps = FALSE) {
  if (isS4(data)) {
    unreadable("predict() is given a sparse matrix, or a kernel matrix")
  }
  encoding <- if (is.null(terms)) {
    column_encoding(data, convert = function(values) as_strict_feature(values, NULL))
  } else {
    design_encoding(terms, data, ...)
  }
  is_finite <- function(x) {
    is.finite(min(x, 0, na.rm = keeps_gaps)) && is.finite(max(x, 0, na.rm = keeps_gaps))
  }
  encode <- encoding$encode
  encoding$encode <- function(data) {
    features <- encode(data)
    if (!all(vapply(features$blocks, is_finite, NA))) {
      unreadable("its predict() is given missing or infinite values")
    }
    features
  }
  encoding
}

# Read a support vector machine.
# `spec`: a list that describes it to `src/bindings/src/svm.rs`, but for its scaling.
# `scaling`: a list: the attributes that `scale()` gave those.
read_machine <- function(spec, is_scaled, scaling) {
  width <- ncol(spec$vectors)
  scaled <- if (any(is_scaled)) seq_len(width)[is_scaled]
  check_intact(
    c(
      lengths(scaling[c("scaled:center", "scaled:scale")]) == length(scaled),
      identical(lengths(spec$members, FALSE), lengths(spec$weights, FALSE))
    ),
    "its support vectors, coefficients and scales do not fit together"
  )
  spec$centres <- replace(numeric(width), scaled, scaling[["scaled:center"]])
  spec$scales <- replace(rep(1, width), scaled, scaling[["scaled:scale"]])
  storage.mode(spec$vectors) <- "double"
  checked(.Call(wrap__read_machine, spec))
}

# The `output` of a machine that gives its only decision value.
# `scaling`: a list: the attributes that `scale()` gave the target. `NULL` if it is unscaled.
number_output <- function(scaling = NULL) {
  list(centre = scaling[["scaled:center"]] %||% 0, scale = scaling[["scaled:scale"]] %||% 1)
}

# The numbers that stand for a factor's levels in the engine. They are not whole, or the direct
# route could mistake them for levels that read as numbers.
level_marks <- function(codes) stats::setNames(as.integer(codes) + 0.5, names(codes))

# A factor with the levels of another.
# `codes`: a numeric vector of codes, or of `level_marks()`.
factor_like <- function(codes, template, ...) {
  # as.integer() alone would first spell out the names.
  plain <- as.integer(c(codes, use.names = FALSE))
  structure(plain, names = names(codes), levels = levels(template), class = "factor")
}

# Stored points in the units of the data.
unscaled_points <- function(points, is_scaled, scaling) {
  if (!is.null(scaling)) {
    scaled <- t(points[, is_scaled, drop = FALSE])
    points[, is_scaled] <- t(scaled * scaling[["scaled:scale"]] + scaling[["scaled:center"]])
  }
  points
}
