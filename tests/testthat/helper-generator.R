# Awkward set-ups, each of which follows from one seed.

# The later ones add what the first lack, such as PCA, trees with an NA level, and xgboost far from
# zero. Any change to the draws below changes every set-up.
default_seeds <- "1:60,65,82,107,121,122,130,131,146,207"

generator_seeds <- function(text = Sys.getenv("MODELPARTS_SEEDS", default_seeds)) {
  ranges <- strsplit(strsplit(text, ",")[[1]], ":")
  unlist(lapply(lapply(ranges, as.integer), function(ends) seq(ends[1], ends[length(ends)])))
}

one_of <- function(choices) choices[[sample.int(length(choices), 1)]]

some_of <- function(choices, most) choices[sort(sample.int(length(choices), sample.int(most, 1)))]

# `size` is the one column whose name may not be syntactic.
size_name <- function(quirks) if ("odd names" %in% quirks) "net size (%)" else "size"

with_size <- function(code, quirks) gsub("SIZE", paste0("`", size_name(quirks), "`"), code)

generated_rows <- function(quirks, task, is_training) {
  n <- 150
  x <- data.frame(
    a = rnorm(n),
    b = rnorm(n),
    size = 0.5 + 4 * runif(n)^2,
    month = sample(rep_len(1:12, n))
  )
  if (is_training) {
    # Imputation by neighbours scales by the range of all rows, which no new row may widen.
    x$size[1:2] <- c(0.5, 4.5)
  }
  x$g <- factor(sample(rep_len(c("p", "q", "r"), n)), c("r", "p", "q"))
  signal <- x$a + pmax(x$a, x$b) + log(x$size) + 2 * (x$month %in% c(8, 11)) + (x$g == "q")
  if ("thresholds" %in% quirks) {
    # Trees split on a training value or halfway between two.
    step <- if (is_training) 0.5 else 0.25
    x[c("a", "b")] <- round(x[c("a", "b")] / step) * step
  }
  if ("colliding names" %in% quirks) {
    # The dummies of Q1 are called Q11 and Q12.
    x[c("Q1", "Q2", "Q11", "Q12")] <- replicate(
      4,
      factor(sample(rep_len(0:2, n))),
      simplify = FALSE
    )
    signal <- signal + 3 * (x$Q1 == "1")
  }
  if ("rare level" %in% quirks) {
    levels(x$g)[4] <- "z"
    x$g[sample.int(n, 2)] <- "z"
    signal <- signal + 3 * (x$g == "z")
  }
  if ("NA level" %in% quirks) {
    # Late rows, which a look at the first gaps does not reach.
    x$g[n - 0:(if (is_training) 11 else 2)] <- NA
    signal <- signal + 5 * is.na(x$g)
    x$g <- if (is_training) addNA(x$g) else x$g
  }
  if ("gaps" %in% quirks && (!is_training || "gaps in training" %in% quirks)) {
    for (column in c("a", "b", if (!"NA level" %in% quirks) "g")) {
      x[[column]][sample(setdiff(seq_len(n), which(x$g == "z")), 12)] <- NA
    }
  }
  names(x)[3] <- size_name(quirks)
  y <- signal + rnorm(n, sd = if (task == "binary") 2 else 0.5)
  list(x = x, y = by_task(task, y, cut(rank(y), 2, c("no", "yes"))))
}

# A maker gives the `model`, its `own(model, newdata)`, and `about`, which says what it chose.
make_recipe <- function(name, x, y, quirks) {
  imputations <- c(
    "step_impute_median(a, b)",
    "step_impute_linear(a, b, impute_with = c(month, SIZE))",
    "step_impute_knn(a, b, impute_with = c(month, SIZE), neighbors = 3)"
  )
  optional <- c(
    "step_mutate(ratio = a / SIZE, top = pmax(a, b))",
    "step_mutate(b = ifelse(g == 'q', b, -b))",
    "step_log(SIZE)",
    "step_interact(~ a:b)",
    "step_cut(month, breaks = c(3.5, 7.5, 8.5, 10.5, 11.5))",
    "step_other(g, threshold = 0.05)",
    "step_normalize(a, b)",
    one_of(c(
      "step_pca(a, b, num_comp = 2)",
      "step_ns(a, deg_free = 3)",
      "step_poly(b, degree = 2)"
    ))
  )
  needs_dummies <- conformance_models[[name]]$numeric || runif(1) < 0.5
  steps <- c(
    if ("gaps" %in% quirks) c(one_of(imputations), "step_impute_mode(g)"),
    if (!is.null(x$day)) "step_date(day, features = c('dow', 'doy'), keep_original_cols = FALSE)",
    some_of(optional, 4),
    if (needs_dummies) "step_dummy(recipes::all_nominal_predictors())"
  )
  steps <- with_size(steps, quirks)
  data <- with_target(x, y)
  code <- paste(c("recipes::recipe(y ~ ., data)", steps), collapse = " |> recipes::")
  recipe <- eval(str2lang(code), list(data = data), globalenv())
  make_held(held_by_workflow(function(data) recipe), name, x, y, steps)
}

make_held <- function(holder, name, x, y, about) {
  entry <- conformance_models[[name]]
  list(
    model = holder$fit(entry, x, y, task_of(y)),
    own = function(model, newdata) plain_predictions(holder$predict(entry, model, newdata)),
    about = about
  )
}

make_caret <- function(name, x, y, quirks) {
  steps <- c(
    if ("gaps" %in% quirks) "medianImpute",
    one_of(list(NULL, "range", "pca", "YeoJohnson", "spatialSign", c("nzv", "center", "scale")))
  )
  formula <- one_of(c("y ~ .", "y ~ . - month + factor(month)", "y ~ . + a:b"))
  holder <- held_by_caret(function(data) list(stats::as.formula(formula), data, preProcess = steps))
  make_held(holder, name, x, y, c(formula, steps))
}

make_formula <- function(name, x, y, quirks) {
  row_by_row <- c(
    "pmax(a, b)",
    "factor(month)",
    "poly(SIZE, 2)",
    "log(SIZE)",
    "splines::ns(month, 3)",
    "I(a > 0.5)",
    "soften(a, SIZE)",
    "cut(b, c(-Inf, -0.5, 0.25, Inf))",
    if (name != "rpart") c("a:b", "b:I(g %in% 'q')")
  )
  # These depend on the other rows of a call.
  pooled <- if (runif(1) < 0.2) {
    one_of(c("I(b - mean(b, na.rm = TRUE))", "ifelse(is.na(b), mean(b, na.rm = TRUE), b)"))
  }
  terms <- c("a", "g", grep("^Q", names(x), value = TRUE), some_of(row_by_row, 4), pooled)
  formula <- stats::reformulate(with_size(terms, quirks), "y")
  environment(formula) <- list2env(list(soften = function(u, v) tanh(u) * v), parent = globalenv())
  about <- deparse1(formula)
  if (name == "glmnet") {
    entry <- conformance_models$glmnet
    made <- list(
      model = parsnip::fit(entry$parsnip(task_of(y)), formula, with_target(x, y)),
      own = function(model, newdata) {
        plain_predictions(held_by_parsnip$predict(entry, model, newdata))
      }
    )
  } else {
    data <- with_target(x, y)
    made <- list(
      model = switch(
        name,
        lm = lm(formula, data),
        glm = glm(formula, binomial, data),
        rpart = rpart::rpart(formula, data, xval = 0, cp = 0.003)
      ),
      own = function(model, newdata) {
        plain_predictions(conformance_models[[name]]$predict(model, newdata))
      }
    )
  }
  c(made, list(about = about, is_pooled = !is.null(pooled)))
}

make_function <- function(name, x, y, quirks, explained) {
  entry <- conformance_models[[name]]
  encoding <- if (entry$numeric) one_of(c("as.matrix", "model.matrix")) else "identity"
  numbers <- names(Filter(is.numeric, x))
  encode <- switch(
    encoding,
    as.matrix = function(x) as.matrix(x[numbers]),
    model.matrix = function(x) {
      encoded <- model.matrix(~., model.frame(~., x, na.action = stats::na.pass))[,
        -1,
        drop = FALSE
      ]
      `colnames<-`(encoded, make.names(colnames(encoded)))
    },
    identity
  )
  ask <- function(model, newdata) plain_predictions(entry$predict(model, encode(newdata)))
  model <- entry$fit(encode(x), y)
  shapes <- c("plain", "pipe", "list", "environment", "rare rule", if (!is.factor(y)) "exp")
  shape <- one_of(shapes)
  other <- if (shape %in% c("list", "environment")) {
    entry$fit(encode(x), if (is.factor(y)) replace(y, 1:20, y[20:1]) else y + rnorm(length(y)))
  }
  centre <- mean(target_codes(y))
  # No row as given has both one of the largest sizes and this month.
  size <- size_name(quirks)
  large <- sort(explained[[size]], decreasing = TRUE)[6]
  month <- setdiff(1:12, explained$month[explained[[size]] >= large])[1]
  own <- switch(
    shape,
    plain = ask,
    pipe = function(model, newdata) newdata |> ask(model = model) |> pmax(centre - 0.4),
    list = function(model, newdata) rowMeans(do.call(cbind, lapply(model, ask, newdata))),
    environment = function(model, newdata) (ask(model, newdata) + 3 * ask(other, newdata)) / 4,
    "rare rule" = function(model, newdata) {
      replace(ask(model, newdata), newdata[[size]] >= large & newdata$month == month, centre)
    },
    exp = function(model, newdata) centre + exp((ask(model, newdata) - centre) / 3)
  )
  list(
    model = if (shape == "list") list(model, other) else model,
    own = own,
    predict_function = own,
    about = c(encoding, shape)
  )
}

generated_models <- list(
  recipe = c("lm", "glm", "glmnet", "ranger", "randomForest", "rpart", "xgboost"),
  formula = c("lm", "glm", "glmnet", "rpart"),
  caret = c("lm", "glm", "glmnet", "ranger", "randomForest", "rpart", "gbm"),
  "function" = c(
    "lm",
    "glm",
    "glmnet",
    "ranger",
    "randomForest",
    "rpart",
    "gbm",
    "xgboost",
    "lightgbm"
  )
)

# Only the quirks with which the model's own package can fit and predict.
generated_quirks <- function(kind, name) {
  is_bare <- kind %in% c("formula", "function")
  takes_gaps <- !is_bare || name != "randomForest"
  learns_gaps <- kind == "function" && name %in% c("ranger", "rpart", "gbm", "xgboost", "lightgbm")
  takes_odd_names <- name != "gbm" && !(kind == "caret" && name == "rpart")
  possible <- c(
    "thresholds",
    "colliding names",
    "rare level",
    if (takes_odd_names) "odd names",
    if (takes_gaps) "gaps",
    if (is_bare && name %in% c("lm", "ranger", "rpart")) "NA level",
    if (kind == "recipe") "dates"
  )
  quirks <- possible[runif(length(possible)) < 0.35]
  c(quirks, if ("gaps" %in% quirks && learns_gaps && runif(1) < 0.5) "gaps in training")
}

generate_setup <- function(seed) {
  withr::local_seed(seed)
  kind <- c("recipe", "function", "formula", "caret", "function")[seed %% 5 + 1]
  name <- one_of(generated_models[[kind]])
  entry <- conformance_models[[name]]
  task <- one_of(Filter(function(x) x %in% entry$tasks, c("regression", "regression", "binary")))
  quirks <- generated_quirks(kind, name)
  offset <- if (task == "regression") one_of(c(0, 0, 1e4, 1e6)) else 0
  draw_rows <- function(is_training) {
    rows <- generated_rows(quirks, task, is_training)
    rows$x$day <- if ("dates" %in% quirks) as.Date("2020-01-01") + sample.int(365, nrow(rows$x))
    rows$y <- if (offset > 0) rows$y + offset else rows$y
    rows
  }
  training <- draw_rows(TRUE)
  explained <- draw_rows(FALSE)
  made <- hushed(switch(
    kind,
    recipe = make_recipe(name, training$x, training$y, quirks),
    formula = make_formula(name, training$x, training$y, quirks),
    caret = make_caret(name, training$x, training$y, quirks),
    "function" = make_function(name, training$x, training$y, quirks, explained$x)
  ))
  about <- c(kind, name, task, quirks, if (offset > 0) paste("target near", offset), made$about)
  made$about <- paste0("Seed ", seed, ": ", paste(about, collapse = "; "))
  c(
    made,
    explained,
    list(
      loss = by_task(task, "rmse", "brier"),
      size = one_of(c(90, Inf)),
      native = if (isTRUE(made$is_pooled)) NA else entry$native,
      tolerance = entry$tolerance
    )
  )
}
