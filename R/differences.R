#' Differences from DALEX
#'
#' After the same `set.seed()`, [model_parts()] gives the table of `DALEX::model_parts()` and leaves
#' R's generator in the same state. The losses agree to a relative 1e-9. xgboost adds in single
#' precision, so there they agree to 1e-5. This page lists every exception, as
#' of DALEX 2.5.3.
#'
#' @section Other numbers:
#' In these cases DALEX gives a wrong result without a warning.
#'
#' * **Class levels in another order than the prediction columns.** DALEX scores the wrong columns.
#'   Here they are matched by name.
#' * **A probability ranger on 0/1, or an svm, whose first training row is positive.** DALEX scores
#'   the other class. Here the column is picked by name.
#' * **Predictions for the first level, or yardstick's `roc_auc` on a 0/1 factor.** DALEX inverts
#'   the loss. Here the class that the prediction is for is scored, or else `positive`. Your own
#'   function with a target of 0 and 1 is scored as in DALEX.
#' * **Two classes coded 1/2, -1/1 or 0/2.** DALEX computes with the codes. Here they are classes.
#' * **Missing targets or predictions.** DALEX miscounts them, or loses every variable. Here those
#'   rows are left out before any draw, with a warning.
#' * **Predictions that go missing after a permutation.** DALEX leaves them out of RMSE only. Here
#'   up to 5% are left out of any loss, with a warning.
#' * **A sample that lacks a class.** DALEX loses every variable. Here the samples are stratified.
#' * **Case weights, and further arguments for the predict function.** DALEX ignores them.
#' * **A model of a transformed target, such as `log(price) ~ .`, with the raw target as `y`.**
#'   DALEX compares the two scales. Here the loss is on the model's scale.
#' * **A stratified Cox model.** DALEX compares risks that are centred within strata. Here they are
#'   not centred, and rows are compared within their strata.
#' * **A yardstick metric of classes.** Here it gets the model's own labels.
#' * **`integer64` columns, targets and weights.** DALEX passes on their bits. Here they are
#'   numbers.
#' * **A tibble for `gbm.fit()`.** DALEX passes it on, and its factors are misread.
#' * **A matrix target.** DALEX keeps its first column. Here it is subset by row.
#' * **A list column.** DALEX copies one element to every row. Here the elements are permuted.
#' * **A predict function that sets the seed.** DALEX repeats one permutation in every round.
#' * **Columns in another order for xgboost, lightgbm or glmnet; levels in another order, or
#'   strings, for randomForest; strings for gbm.** DALEX passes them on, to be misread. Here they
#'   are put as they were in training.
#' * **Positions or flags as `variables`, or a loss that returns a named number.** DALEX garbles the
#'   variables' names.
#'
#' With `seed`, `conditional` or `B = Inf`, the permutations are not DALEX's.
#' [as_explainer()] can also set a model up in another way than `DALEX::explain()`: it recognises
#' more classifiers, and predicts from glmnet and gbm at their cross-validated settings.
#'
#' @section Errors in place of numbers:
#' * An argument or a variable is misspelt, or a column name occurs twice. A variable is named
#'   `_full_model_` or `_baseline_`.
#' * The target, the data and the predictions differ in length, or there is only one row.
#' * The predictions do not suit the loss: several columns under RMSE, labels or class codes under
#'   AUC, percentages as probabilities, or probabilities compared with labels.
#' * Undoing a usual transformation or link would plainly mend the predictions.
#' * The predictions are plainly inverted, and nothing states which class they are for.
#' * The model was fitted with an offset that its `predict()` does not find in the data.
#' * A column has another type than in training, or a value differs from a training level only in
#'   case or spaces. randomForest gets strings from other rows than it was fitted on.
#' * A model that knows levels or columns only by position gets too few or too many of them, or a
#'   workflow hands strings to randomForest.
#' * The model ignores the data that it is given, as after `lm(d$y ~ d$x)`.
#' * A class has no prediction column, or the data have only one class and the loss needs two.
#' * A loss, or more than 5% of the predictions, are missing only after a permutation.
#' * A custom loss returns more than one number, or cannot take the case weights.
#' * A ratio is asked for, and the full-model loss is not positive.
#'
#' @section Kept as in DALEX:
#' * `"difference"` and `"ratio"` compare every round with the *mean* full-model loss, so the rounds
#'   of an unused variable vary when `N` is below the number of rows.
#'   [summary()][summary.modelparts] pairs each round with its own.
#' * Cross entropy is a sum, and grows with `N`. `"log_loss"` is the mean.
#' * Scores that agree to 15 significant digits tie under AUC and concordance.
#' * A target that is left in the data is listed as a variable, with a note.
#' * A DALEX explainer keeps the task that it states, and so its default loss.
#' * The table is in ascending order of the loss, even for accuracy. Summaries and plots put the
#'   strongest variable first.
#'
#' @section Plots:
#' Boxes span the rounds without their mean, at most 20 variables are drawn unless `max_vars` says
#' otherwise, and repeated labels are made unique.
#'
#' @name differences-from-DALEX
NULL
