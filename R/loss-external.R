# Losses that come as functions: DALEX's, yardstick's and the user's own.

dalex_loss_names <- c(
  loss_root_mean_square = "rmse",
  loss_sum_of_squares = "sse",
  loss_one_minus_auc = "one_minus_auc",
  loss_cross_entropy = "cross_entropy",
  loss_one_minus_accuracy = "one_minus_accuracy",
  loss_accuracy = "accuracy"
)

# The loss that one of DALEX's functions is, or `NULL`. Functions are compared by their code, since
# users copy the attribute `loss_name`.
dalex_loss <- function(fun) {
  home <- environment(fun)
  if (is.null(home) || environmentName(topenv(home)) != "DALEX") {
    return(NULL)
  }
  dalex <- topenv(home)
  is_like <- function(other) {
    identical(body(fun), body(other)) && identical(formals(fun), formals(other))
  }
  own <- Find(function(name) is_like(dalex[[name]]), names(dalex_loss_names))
  made_by <- function(maker, ...) is.function(dalex[[maker]]) && is_like(dalex[[maker]](...))
  loss <- if (!is.null(own)) {
    named_loss(dalex_loss_names[[own]])
  } else if (made_by("get_loss_one_minus_accuracy")) {
    named_loss("one_minus_accuracy", list(cutoff = home$cutoff))
  } else if (inherits(home$loss, "metric") && made_by("get_loss_yardstick", NULL, home$reverse)) {
    yardstick_loss(home$loss, "", if (home$reverse) home$reference)
  }
  if (!is.null(loss)) {
    # DALEX's own losses have a cutoff.
    loss$follows_model <- !is.null(loss$fun) && loss$follows_model
    loss$needs <- if (identical(own, "loss_accuracy")) "labels" else loss$needs
    loss$loss_name <- attr(fun, "loss_name")
    loss$title <- loss$loss_name %||% loss$title
  }
  loss
}

custom_loss <- function(fun, label) {
  parameters <- names(formals(args(fun)))
  if (length(parameters) < 2 && !"..." %in% parameters) {
    fail(
      "loss",
      "{.arg loss_function} must take two arguments, the observed and the predicted values."
    )
  }
  name <- if (nzchar(label)) label else "custom"
  score <- function(y, predicted, weights, layout) {
    if (is.null(weights)) {
      return(fun(y, present_predictions(predicted, layout)))
    }
    if (!"weights" %in% parameters) {
      fail(
        "loss",
        c(
          "There are case weights, but {.arg loss_function} has no {.arg weights} argument.",
          i = "Write it as {.code function(observed, predicted, weights)}, or use a built-in loss."
        )
      )
    }
    fun(y, present_predictions(predicted, layout), weights = weights)
  }
  list(
    name = name,
    loss_name = attr(fun, "loss_name"),
    needs = "anything",
    form = "whole",
    fun = score,
    source = fun,
    title = as.character(attr(fun, "loss_name") %||% if (nzchar(label)) label else "Loss")[1],
    direction = check_choice(
      attr(fun, "direction") %||% "minimize",
      c("minimize", "maximize"),
      "direction"
    )
  )
}

# Understand `loss_function`.
# Gives a list of losses, or `NULL` for the task's default.
resolve_losses <- function(loss_function, label = "") {
  if (is.null(loss_function)) {
    return(NULL)
  }
  if (inherits(loss_function, "metric_set")) {
    loss_function <- attr(loss_function, "metrics")
  }
  given <- if (is.function(loss_function)) list(loss_function) else loss_function
  if (!(is.character(given) || is.list(given)) || length(given) == 0) {
    fail_argument(loss_function, "loss_function", "a loss's name, a function, or a list of them")
  }
  labels <- if (is.function(loss_function) && grepl("^[[:alnum:]._:]+$", label)) {
    sub(".*:", "", label)
  } else {
    rlang::names2(given)
  }
  losses <- unname(Map(resolve_loss, given, labels))
  keys <- make.unique(
    ifelse(nzchar(rlang::names2(given)), rlang::names2(given), vapply(losses, `[[`, "", "name")),
    " "
  )
  Map(function(loss, key) c(loss, key = key), losses, keys)
}

resolve_loss <- function(loss, label) {
  if (!is.function(loss)) {
    return(named_loss(loss_named(loss, "loss_function")))
  }
  if (inherits(loss, "modelparts_loss")) {
    return(environment(loss)$loss)
  }
  if (inherits(loss, "metric")) {
    return(yardstick_loss(loss, label))
  }
  dalex_loss(loss) %||% custom_loss(loss, label)
}
