# One model of each kind on about 1,000 rows by 8 columns, and models that the engine does not read.

# The concrete data, with its strength as a number, as classes, or as a censored time.
on_concrete <- function(fit, target = identity, ..., data = concrete(), loss = NULL) {
  data$y <- target(data$y)
  x <- data[names(data) != "y"]
  explainer <- modelparts::as_explainer(fit(data), x, data$y, ...)
  list(explainer = explainer, n_rows = 1000, rounds = 10, loss = loss, variables = names(x))
}

in_grades <- function(y) cut(y, stats::quantile(y, 0:3 / 3), c("low", "fair", "high"), TRUE)
in_halves <- function(y) factor(y > stats::median(y), labels = c("weak", "strong"))

on_times <- function(fit) {
  as_times <- function(y) survival::Surv(round(y), seq_along(y) %% 5 > 0)
  on_concrete(fit, as_times, loss = modelparts::builtin_loss("one_minus_concordance"))
}

on_matrix <- function(fit) function(data) fit(as.matrix(data[names(data) != "y"]), data$y)

families <- list(
  "e1071-svm" = function() {
    on_concrete(function(data) e1071::svm(y ~ ., data, probability = TRUE), in_halves)
  },
  "kernlab-svm" = function() on_concrete(function(data) kernlab::ksvm(y ~ ., data)),
  "svm-50-columns" = function() on_simulation(e1071::svm, 1500, 50),
  "knnreg" = function() on_concrete(function(data) caret::knnreg(y ~ ., data)),
  "nnet" = function() {
    on_concrete(function(data) nnet::nnet(y ~ ., data, size = 8, linout = TRUE, trace = FALSE))
  },
  "multinom" = function() {
    on_concrete(function(data) nnet::multinom(y ~ ., data, trace = FALSE), in_grades)
  },
  "bam" = function() {
    on_concrete(function(data) {
      mgcv::bam(reformulate(sprintf("s(%s)", names(data)[1:8]), "y"), data = data)
    })
  },
  "earth" = function() on_concrete(function(data) earth::earth(y ~ ., data, degree = 2)),
  "lmer" = function() {
    fit <- function(data) lme4::lmer(reformulate(c(names(data)[1:7], "(1 | age)"), "y"), data)
    on_concrete(fit, data = transform(concrete(), age = factor(age)))
  },
  "coxph" = function() on_times(function(data) survival::coxph(y ~ ., data)),
  "survreg" = function() on_times(function(data) survival::survreg(y ~ ., data)),
  "polr" = function() on_concrete(function(data) MASS::polr(y ~ ., data), in_grades),
  "rlm" = function() on_concrete(function(data) MASS::rlm(y ~ ., data)),
  "glmnet-offset" = function() {
    offset <- log(concrete()$age) / 4
    fit <- function(x, y) glmnet::glmnet(x, y, "poisson", offset = offset)
    on_concrete(on_matrix(fit), round, offset = offset)
  },
  "glmnet-relaxed" = function() {
    on_concrete(on_matrix(function(x, y) glmnet::cv.glmnet(x, y, relax = TRUE)))
  },
  "xgboost-linear" = function() on_concrete(on_matrix(fit_xgboost(200, booster = "gblinear"))),
  "ranger-survival" = function() {
    on_times(function(data) ranger::ranger(x = data[1:8], y = data$y, num.trees = 100))
  }
)

unread <- list(
  "naivebayes" = function() on_concrete(function(data) e1071::naiveBayes(y ~ ., data), in_halves),
  "ctree" = function() on_concrete(function(data) partykit::ctree(y ~ ., data)),
  "qda" = function() on_concrete(function(data) MASS::qda(y ~ ., data), in_grades),
  "ppr-ames" = function() {
    on_rows(Filter(is.numeric, ames()), function(data) stats::ppr(y ~ ., data = data, nterms = 2))
  }
)
