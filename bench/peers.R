# Times model_parts() beside its peers. docs/benchmarks.md gives the method.

source("bench/contenders.R")

# Each set has a process of its own. DALEXtra, once loaded, changes how DALEX treats other models.
measure_set <- function(names) {
  source("bench/contenders.R")
  do.call(rbind, lapply(names, get("measure")))
}
in_process <- function(names) callr::r(measure_set, list(names), show = TRUE)
is_chosen <- names(workloads) %in% names(chosen(workloads))
by_set <- split(names(workloads)[is_chosen], factor(workload_set, names(sets))[is_chosen], TRUE)
results <- do.call(rbind, lapply(unname(by_set), in_process))
report(results, "peers")
cat("\nGeometric mean over the fastest peer that is installed:\n")
print(exp(tapply(log(results$over_fastest), results$set, mean)), digits = 3)
versions(peers)

titles <- c(
  everyday = "Everyday",
  unprofiled = "Never profiled",
  standard = "Standard",
  extreme = "Extreme",
  untuned = "Untuned",
  families = "Families",
  unread = "Not read",
  large = "Large",
  large_unprofiled = "Large, never profiled"
)
chart <- ggplot2::ggplot(
  transform(results, workload = reorder(workload, over_fastest), set = factor(titles[set], titles)),
  ggplot2::aes(over_fastest, workload)
) +
  ggplot2::geom_col(fill = "#4c8fd1", width = 0.7) +
  ggplot2::geom_text(ggplot2::aes(label = signif(over_fastest, 2)), hjust = -0.2, size = 3.2) +
  ggplot2::facet_grid(
    set ~ .,
    scales = "free_y",
    space = "free_y",
    labeller = ggplot2::label_wrap_gen(10)
  ) +
  ggplot2::scale_x_log10(expand = ggplot2::expansion(c(0.01, 0.12))) +
  ggplot2::labs(x = "Times faster than the fastest peer, whole call (log scale)", y = NULL) +
  ggplot2::theme_minimal() +
  ggplot2::theme(strip.text.y = ggplot2::element_text(angle = 0, hjust = 0))
ggplot2::ggsave("build/bench/peers.png", chart, width = 7.5, height = 11, dpi = 110, bg = "white")
