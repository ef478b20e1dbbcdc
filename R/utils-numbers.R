# Write a count with thousands separators.
counted <- function(count) {
  # format(big.mark = ) would take a tenth of a small run's time.
  gsub("(?<=\\d)(?=(\\d{3})+$)", ",", sprintf("%.0f", count), perl = TRUE)
}

# P-values as text. No test here is accurate far into its tail.
format_p_values <- function(p_values) {
  texts <- formatC(p_values, digits = 2, format = "fg")
  replace(texts, which(p_values < 1e-4), "<0.0001")
}

# Numbers with the decimals that give the largest of some others three digits.
rounded_text <- function(values, others) {
  largest <- max(abs(others[is.finite(others)]), 0)
  decimals <- if (largest > 0) 2 - floor(log10(largest)) else 0
  if (abs(decimals) > 8) {
    return(formatC(values, digits = 3, format = "g"))
  }
  formatC(
    round(values, max(decimals, 0)) + 0,
    digits = max(decimals, 0),
    format = "f",
    big.mark = ","
  )
}
