# Plain loops that the package is held to. They share no code with it. `own` is a function of a data
# frame that gives a number for each row or, with more than two classes, a column for each class.

plain_losses <- list(
  rmse = function(y, predicted) sqrt(mean((y - predicted)^2)),
  brier = function(y, predicted) mean(((y == levels(y)[2]) - predicted)^2),
  one_minus_auc = function(y, predicted) {
    # Scores that agree to 15 digits are tied.
    predicted <- as.numeric(as.character(predicted))
    is_positive <- y == levels(y)[2]
    1 - mean(sign(outer(predicted[is_positive], predicted[!is_positive], "-")) + 1) / 2
  },
  cross_entropy = function(y, predicted) {
    -sum(log(pmax(predicted[cbind(seq_along(y), as.integer(y))], 1e-4)))
  },
  one_minus_concordance = function(y, predicted) {
    1 - survival::concordance(y ~ predicted, reverse = TRUE)$concordance
  }
)

# The losses in the order of DALEX's draws, with a column for each round.
loop_losses <- function(own, x, y, loss, size, rounds, groups = NULL) {
  score <- plain_losses[[loss]]
  if (is.null(groups)) {
    groups <- stats::setNames(as.list(names(x)), names(x))
  }
  one_round <- function() {
    rows <- if (size < nrow(x)) sample.int(nrow(x), size) else seq_len(nrow(x))
    x <- x[rows, , drop = FALSE]
    y <- y[rows]
    predicted <- own(x)
    full <- score(y, predicted)
    # A model may draw as it predicts, so the order of these steps matters.
    if (loss == "one_minus_auc") {
      predicted <- own(x)
      shuffled <- y[sample.int(nrow(x))]
    } else {
      shuffled <- y[sample.int(nrow(x))]
      predicted <- own(x)
    }
    baseline <- score(shuffled, predicted)
    permuted <- function(columns) {
      x[columns] <- x[sample.int(nrow(x)), columns, drop = FALSE]
      predicted <- own(x)
      score(y, predicted)
    }
    c("_full_model_" = full, vapply(groups, permuted, 1), "_baseline_" = baseline)
  }
  replicate(rounds, one_round())
}

# Each column's loss with every other row as the donor.
all_pairs_losses <- function(own, x, y, loss) {
  pairs <- expand.grid(row = seq_len(nrow(x)), donor = seq_len(nrow(x)))
  pairs <- pairs[pairs$row != pairs$donor, ]
  permuted <- function(column) {
    mixed <- x[pairs$row, ]
    mixed[[column]] <- x[[column]][pairs$donor]
    plain_losses[[loss]](y[pairs$row], own(mixed))
  }
  c("_full_model_" = plain_losses[[loss]](y, own(x)), vapply(names(x), permuted, 1))
}

# One row's Shapley values over all subsets, as a matrix of columns by outputs.
brute_shapley <- function(own, x, row) {
  subsets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), ncol(x))))
  subset <- rep(seq_len(nrow(subsets)), each = nrow(x))
  mixed <- x[rep(seq_len(nrow(x)), nrow(subsets)), ]
  for (column in seq_along(x)) {
    mixed[[column]][subsets[subset, column]] <- row[[column]]
  }
  worth <- rowsum(as.matrix(own(mixed)), subset) / nrow(x)
  of_column <- function(column) {
    without <- which(!subsets[, column])
    weights <- 1 / (ncol(x) * choose(ncol(x) - 1, rowSums(subsets[without, ])))
    gains <- worth[without + 2^(column - 1), , drop = FALSE] - worth[without, , drop = FALSE]
    colSums(weights * gains)
  }
  do.call(rbind, lapply(seq_along(x), of_column))
}

# What each column adds to an additive function, about its mean: a matrix of rows by outputs.
additive_terms <- function(additive, x) {
  of_column <- function(column) {
    varied <- x[rep(1, nrow(x)), ]
    varied[[column]] <- x[[column]]
    values <- as.matrix(additive(varied))
    sweep(values, 2, colMeans(values))
  }
  sapply(names(x), of_column, simplify = FALSE)
}

# The links of the suite's models. A softmax fixes its margins only up to their mean.
to_link <- function(predicted, task) {
  switch(
    task,
    binary = stats::qlogis(predicted),
    multiclass = log(predicted) - rowMeans(log(predicted)),
    predicted
  )
}

from_link <- function(margins, task) {
  switch(
    task,
    binary = stats::plogis(margins),
    multiclass = exp(margins) / rowSums(exp(margins)),
    margins
  )
}

# An object's content as bytes, with that of its R6 objects, which change by reference.
deep_state <- function(object) {
  # A package's own predict() writes these.
  caches <- c("predict_time", "log", ".hash", ".phash", "index", "predictor")
  seen <- utils::hashtab("address")
  walk <- function(x) {
    if (is.environment(x)) {
      if (!inherits(x, "R6") || utils::gethash(seen, x, FALSE)) {
        return(NULL)
      }
      utils::sethash(seen, x, TRUE)
      fields <- function(env) {
        mget(Filter(function(name) !bindingIsActive(name, env), sort(names(env))), env)
      }
      private <- x$.__enclos_env__$private
      return(walk(c(fields(x), if (!is.null(private)) fields(private))))
    }
    if (is.function(x) || is.language(x) || typeof(x) == "externalptr") {
      return(NULL)
    }
    without_caches <- function(parts) lapply(parts[!rlang::names2(parts) %in% caches], walk)
    if (is.null(attributes(x)) && is.atomic(x)) {
      return(x)
    }
    content <- if (is.list(x)) {
      without_caches(unclass(x))
    } else if (is.atomic(x)) {
      c(unclass(x))
    }
    list(content, unname(without_caches(as.list(attributes(x)))))
  }
  # Version 2 writes compact sequences out, so their bytes do not depend on what has read them.
  serialize(walk(object), NULL, version = 2)
}

# `worth` takes a flag for each player.
shapley <- function(worth, n_players) {
  coalitions <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), n_players)))
  worths <- apply(coalitions, 1, worth)
  vapply(
    seq_len(n_players),
    function(player) {
      others <- which(!coalitions[, player])
      sum(
        (worths[others + 2^(player - 1)] - worths[others]) /
          (n_players * choose(n_players - 1, rowSums(coalitions)[others]))
      )
    },
    1
  )
}
