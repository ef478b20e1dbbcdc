# A layout says how a task's predictions and target correspond. It is a plain list:
#
# * `type`: one of `task_types`.
# * `scale`: "number", "class", "survival", or "free" where only custom losses know the meaning.
# * `width`, `names`: the number and names of the prediction columns.
# * `columns`: those to keep. With two classes, that is the positive one's alone.
# * `flip`: whether the one column is the other class's probability, or a time in place of a risk.
# * `doubt`: if nothing states which way the predictions point, a name of `direction_advice`.
# * `classes`: their names, in the order of the kept columns. Of two, the second is `positive`.
# * `values`: how the target writes each of the classes. `y_values`: how the user wrote them, as a
#   vector of the user's type. `has_one_class`: whether only one of them occurs.
# * `gives_labels`, `labels`: whether predictions are hard labels, and one for each class.

# Find the layout that the losses need.
find_layout <- function(task, probe, losses) {
  raw <- probe$raw
  task <- if (is.null(task$y)) with_class_target(task, raw) else task
  layout <- list(
    type = task_type(task, raw),
    scale = "free",
    width = NCOL(raw),
    names = colnames(raw),
    columns = seq_len(NCOL(raw)),
    flip = FALSE,
    gives_labels = FALSE
  )
  needs <- vapply(losses, `[[`, "", "needs")
  if (is.null(task$y)) {
    return(free_layout(layout, raw))
  }
  if (length(needs) > 0 && all(needs == "anything")) {
    # Only the loss knows what its arguments mean.
    return(tryCatch(strict_layout(task, probe, layout, needs), modelparts_error = function(error) {
      stop_if_exhausted(error)
      if (inherits(error, "modelparts_error_positive")) stop(error) else free_layout(layout, raw)
    }))
  }
  if (length(needs) == 0 && (NCOL(task$y) > 1 || is.list(task$y)) && layout$type != "survival") {
    return(free_layout(layout, raw))
  }
  layout <- strict_layout(task, probe, layout, needs)
  for (loss in losses) {
    check_loss_fits(loss, layout)
    # Classes become 0 and 1, which only a probability can be compared with.
    is_recoded <- layout$scale == "class" && !identical(layout$values, c("0", "1"))
    outside <- if (is_recoded && loss$needs == "number") raw[which(raw < 0 | raw > 1)]
    if (length(outside) > 0) {
      fail_prediction(list(
        kind = "range",
        group = NA,
        value = outside[1],
        message = "classes need probabilities between 0 and 1"
      ))
    }
  }
  layout
}

# For want of a target: the task with one value of each class, if the predictions are for classes.
with_class_target <- function(task, raw) {
  classes <- task$classes %||%
    levels(raw) %||%
    if (is_packages_function(task)) {
      task$adapter$classes
    } else if (!is.null(task$positive)) {
      colnames(raw)
    }
  is_fitting <- is_class_like(raw) || NCOL(raw) %in% c(length(classes), length(classes) == 2)
  if (
    length(classes) < 2 ||
      !is_fitting ||
      identical(task$type, "regression") && is.null(task$classes)
  ) {
    return(task)
  }
  y <- if (length(task$classes) == 2) c(0, 1) else factor(classes, classes)
  changed(task, y = y, type = if (length(y) == 2) "classification" else "multiclass")
}

free_layout <- function(layout, raw) {
  if (is_class_like(raw)) {
    layout$labels <- if (is.factor(raw)) {
      factor(levels(raw), levels(raw))
    } else if (is.logical(raw)) {
      c(FALSE, TRUE)
    }
    if (is.null(layout$labels)) {
      fail(
        "prediction_type",
        c(
          "The model predicts text that cannot be matched to the classes of a target.",
          i = "Make the predict function return a factor, with every class as a level."
        )
      )
    }
  }
  layout
}

strict_layout <- function(task, probe, layout, needs) {
  y <- task$y
  if (NCOL(y) > 1 && !inherits(y, "Surv") || !is.atomic(y)) {
    fail(
      "target",
      c(
        "A built-in loss needs one value of {.arg y} for each row, not {.obj_type_friendly {y}}.",
        i = "Pass a {.arg loss_function} that takes such a target."
      )
    )
  }
  wants_classes <- any(needs %in% c("probability", "score", "class", "labels"))
  if (
    layout$type != "survival" && (wants_classes || has_class_target(task, probe$raw, layout, needs))
  ) {
    # One number cannot be the probabilities of more than two classes.
    gives_codes <- "class" %in% needs && layout$width == 1 && length(observed_classes(y)) > 2
    return(class_layout(task, probe, layout, takes_codes = gives_codes || "labels" %in% needs))
  }
  if (!is.null(task$positive)) {
    fail(
      "positive",
      "{.arg positive} needs a task or a loss with two classes, but this is {layout$type}."
    )
  }
  if (layout$type == "survival" && "risk" %in% needs) {
    layout$flip <- predicts_times(task)
    layout$doubt <- if (!identical(task$adapter$type, "survival") || !is_packages_function(task)) {
      "risk"
    }
  }
  number_layout(
    task,
    probe,
    layout,
    takes_curves = layout$type == "survival" && !any(needs %in% c("risk", "anything"))
  )
}

# Whether a survival model was asked for its times, which are high where a risk is low.
predicts_times <- function(task) {
  task$origin != "user" &&
    isTRUE(task$adapter$gives_times) &&
    !is.null(task$model_call$arguments[["type"]])
}

# Whether a target holds classes, for losses that take numbers too.
has_class_target <- function(task, raw, layout, needs) {
  y <- task$y
  if (layout$type == "regression" || is_class_like(y)) {
    return(layout$type != "regression")
  }
  is_two <- length(unique(y[!is.na(y)])) <= 2
  if (layout$width > 1 || is_class_like(raw) || is_packages_function(task)) {
    return(is_two || layout$type == "multiclass")
  }
  # The user's function may make a number of a classifier's answer, such as an expected rating.
  is_two &&
    (!"number" %in% needs || all(y %in% c(0, 1, NA)) || all(abs(raw - 0.5) <= 0.5, na.rm = TRUE))
}

number_layout <- function(task, probe, layout, takes_curves) {
  y <- task$y
  if (layout$type == "survival" && !isTRUE(attr(y, "type") %in% c("right", "counting"))) {
    fail(
      "target",
      c(
        "A survival task needs {.code Surv(time, status)} or {.code Surv(start, stop, status)} as
         {.arg y}.",
        i = "To score another outcome, give it as {.arg y}, with a {.arg predict_function} for it."
      )
    )
  }
  advice <- c(
    i = "For a classifier, pass {.code type = \"classification\"} to {.fn as_explainer}. With more
         than two classes, pass {.code type = \"multiclass\"}."
  )
  if (is.factor(y) || is.character(y)) {
    fail(
      "target",
      c(
        "The task is regression, but {.arg y} is {.obj_type_friendly {y}}.",
        i = "If it should hold numbers, look for text among them.",
        advice
      )
    )
  }
  if (is.factor(probe$raw) || is.character(probe$raw)) {
    fail("prediction_type", c("The task is regression, but the model predicts labels.", advice))
  }
  if (layout$width > 1 && !takes_curves) {
    fail(
      "prediction_shape",
      c(
        "The model must give one prediction for each row, not {layout$width} columns.",
        i = "Along with the model, pass a {.arg predict_function} that picks one.",
        advice
      )
    )
  }
  layout$scale <- if (layout$type == "survival") "survival" else "number"
  layout
}

# Stop unless a loss can score predictions of this layout.
check_loss_fits <- function(loss, layout) {
  if (
    loss$needs != "anything" &&
      (loss$needs %in% c("risk", "curves")) != (layout$scale == "survival")
  ) {
    fail(
      "loss",
      c(
        "{loss$title} does not fit this target.",
        i = "{.val one_minus_concordance} and {.val integrated_brier} are the losses for a
             {.cls Surv} target, and for no other."
      )
    )
  }
  if (isTRUE(layout$has_one_class) && !isTRUE(loss$form == "rows") && is.null(loss$fun)) {
    fail(
      "target",
      c(
        "{loss$title} needs two classes, but {.arg y} has only one.",
        i = "Explain on rows from every class, or use a loss such as
             {.val {if (layout$gives_labels) 'one_minus_accuracy' else 'log_loss'}}."
      )
    )
  }
  if (layout$gives_labels && loss$needs %in% c("number", "probability", "score")) {
    fail(
      "prediction_type",
      c(
        "{loss$title} needs probabilities or scores, but the model predicts hard labels.",
        i = "Fit the model with probabilities, pass a {.arg predict_function} that gives them, or
             use a loss such as {.val one_minus_accuracy}."
      )
    )
  }
  is_binary_only <- loss$needs == "number" || loss$needs == "score" && !isTRUE(loss$per_class)
  if (length(layout$classes) > 2 && is_binary_only) {
    fail(
      "prediction_shape",
      c(
        "{loss$title} cannot score more than two classes, but there are {length(layout$classes)}.",
        i = "Use a loss such as {.val log_loss}, or AUC in {.code model_parts(per_class = TRUE)}."
      )
    )
  }
}

# The task, from the explainer's word or else from the target.
task_type <- function(task, raw) {
  y <- task$y
  if (!is.null(task$type) || is.null(y)) {
    return(task$type %||% "regression")
  }
  n_classes <- task$n_classes %||% length(unique(y[!is.na(y)]))
  # Two numbers may be classes or not. Behind the user's function, that is all the model decides.
  has_classes <- switch(
    task$adapter$type %||% "unknown",
    classification = TRUE,
    regression = FALSE,
    is.numeric(raw) && all(raw >= 0 & raw <= 1, na.rm = TRUE)
  )
  is_one_class <- n_classes == 1 && identical(task$adapter$type, "classification")
  is_classifier <- !is.numeric(y) &&
    is_class_like(y) ||
    NCOL(y) == 1 && (is.factor(raw) || NCOL(raw) > 1 || n_classes == 2 && has_classes) ||
    is_one_class
  if (!is_classifier) {
    "regression"
  } else if (max(n_classes, NCOL(raw)) > 2) {
    "multiclass"
  } else {
    "classification"
  }
}

direction_advice <- c(
  class = "Nothing states which class they are for. Set {.arg positive} to that class. A booster
    from parsnip predicts the first level.",
  levels = "The model's levels are 1 and then 0, so the numbers in {.arg y} could be those names or
    the factor's codes. Give {.arg y} as a factor with those levels.",
  risk = "Concordance takes them as risks, which are high for an early event. If they are times or
    chances of survival, negate them in the {.arg predict_function}."
)

fail_direction <- function(layout) {
  finding <- if (is.null(layout$positive)) {
    "The predictions are high where the times are long."
  } else {
    "The predictions are high where {.arg y} is {.val {layout$classes[1]}}, and not
     {.val {layout$positive}}."
  }
  fail("positive", c(finding, i = direction_advice[[layout$doubt]]))
}
