#' Built-in losses
#'
#' A `loss_function` can be the name of a built-in loss. `builtin_loss()` sets such a loss's
#' parameter, and gives it as a function. Built-in losses run in Rust and use case weights.
#'
#' With \eqn{y} the target, \eqn{f} the prediction and \eqn{p} the probability given to the true
#' class, and with every mean and sum weighted:
#'
#' | Name | Definition | Parameter |
#' |---|---|---|
#' | `"rmse"`, `"mse"`, `"sse"` | Root mean, mean and sum of \eqn{(y - f)^2} | |
#' | `"mae"` | Mean of the absolute errors | |
#' | `"one_minus_r2"` | MSE over the variance of \eqn{y} | |
#' | `"pinball"` | Mean of \eqn{\max(q (y - f), (q - 1)(y - f))} | `quantile = 0.5` |
#' | `"poisson_deviance"`, `"gamma_deviance"` | Mean unit deviance | |
#' | `"tweedie_deviance"` | Mean unit deviance | `power = 1.5` |
#' | `"one_minus_auc"` | Share of positive-negative pairs in the wrong order; ties count half | |
#' | `"one_minus_pr_auc"` | Area above the precision-recall curve, by trapezoids | |
#' | `"log_loss"` | Mean of \eqn{-\log p} | |
#' | `"cross_entropy"` | Sum of \eqn{-\log \max(p, 0.0001)}, as in DALEX | |
#' | `"brier"` | MSE of the probability or, with more than two classes, its sum over them | |
#' | `"accuracy"`, `"one_minus_accuracy"` | Share of right, and of wrong, classes | `cutoff = 0.5` |
#' | `"one_minus_balanced_accuracy"` | One minus the mean recall | `cutoff = 0.5` |
#' | `"one_minus_f1"` | For the positive class or, with more classes, the mean | `cutoff = 0.5` |
#' | `"one_minus_concordance"` | Harrell's C of risk scores, for a `Surv` target | |
#' | `"integrated_brier"` | Brier score of survival curves, averaged over time | `horizon` |
#'
#' Unless you set a cutoff, the classes are those that the model itself decides on, as by a tailor's
#' threshold, randomForest's `cutoff` or rpart's loss matrix. Otherwise, and for your own predict
#' function, a probability that reaches the cutoff counts as positive. With more than two classes,
#' the predicted class is then the most probable one.
#'
#' Concordance takes `Surv(start, stop, event)` too, and compares rows within the strata of a
#' stratified model. The integrated Brier score weights rows by the inverse of the Kaplan-Meier
#' estimate of staying uncensored, on all the explainer's rows. It is a mean by trapezoids over 50
#' times, from the first event to the `horizon`, which by default is the 90th percentile of the
#' times. It needs coxph, survreg, mgcv's `cox.ph`, a survival tree or forest, or a
#' `predict_function = function(model, newdata, times = NULL)`.
#'
#' @section Other losses:
#' DALEX's loss functions are recognised and run in Rust too. A yardstick metric can be passed as it
#' is, and keeps its direction and its `event_level`, which is the first level unless you change it.
#' Those with a twin in the table, such as `rmse`, `roc_auc` and `f_meas`, run in Rust.
#' Any other `function(observed, predicted)` that returns one number works. With two classes, it may
#' be written for 0 and 1 or for the labels of your target. To be used with case weights it needs a
#' `weights` argument. Give it the attribute `loss_name` to name it in plots, and `direction =
#' "maximize"` if higher values are better.
#'
#' @param name A string from the table.
#' @param ... The loss's parameter, by name: a number.
#' @return A `function(observed, predicted, weights = NULL)`, which is also a `loss_function` for
#'   DALEX.
#' @export
#' @examples
#' upper_tail <- builtin_loss("pinball", quantile = 0.9)
#' upper_tail(c(1, 2, 3), c(2, 2, 2))
#'
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' explainer <- as_explainer(lm(mag ~ ., train), test, "mag")
#' model_parts(explainer, upper_tail, seed = 1)
builtin_loss <- function(name, ...) {
  loss <- named_loss(check_choice(name, names(builtin_losses())), list(...))
  score <- function(observed, predicted, weights = NULL) {
    # DALEX's random draws depend on which argument is evaluated first.
    if (loss$predicts_first) {
      force(predicted)
    } else {
      force(observed)
    }
    score_vectors(loss, observed, predicted, weights)
  }
  structure(score, loss_name = loss$title, class = c("modelparts_loss", "function"))
}

#' @export
print.modelparts_loss <- function(x, ...) {
  writeLines(paste("Built-in loss:", with_current_decimal(attr(x, "loss_name"))))
  invisible(x)
}

# Score predictions that were made already, with the checks of any other task. Saved loss functions
# call this, so its name and arguments must stay as they are.
score_vectors <- function(loss, observed, predicted, weights) {
  n_rows <- NROW(observed)
  task <- list(
    y = check_target(observed, n_rows),
    weights = check_weights(weights, n_rows),
    origin = "user",
    type = if (inherits(observed, "Surv")) "survival" else "regression"
  )
  if (loss$needs == "curves") {
    task$model_call$arguments$times <- suppressWarnings(as.double(colnames(predicted)))
    if (anyNA(task$model_call$arguments$times) || length(colnames(predicted)) < 2) {
      fail("prediction_shape", "{.arg predicted} needs a column for each time, named after it.")
    }
  }
  probe <- list(raw = unwrap_predictions(predicted, n_rows))
  if (length(missing_targets(task$y)) > 0) {
    fail("target", "{.arg observed} has missing values.")
  }
  layout <- find_layout(task, probe, list(loss))
  score_loss(loss, task, layout, read_predictions(predicted, layout, n_rows))$loss
}
