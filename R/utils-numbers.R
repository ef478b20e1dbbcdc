# Numbers as text. All of them follow `options(OutDec)`.

# Beside a decimal comma, any mark between thousands could be misread.
thousands_mark <- function() if (getOption("OutDec") == ".") "," else ""

# Write a count with thousands separators.
counted <- function(count) {
  # format(big.mark = ) would take a tenth of a small run's time.
  gsub("(?<=\\d)(?=(\\d{3})+$)", thousands_mark(), sprintf("%.0f", count), perl = TRUE)
}

# P-values as text. No test here is accurate far into its tail.
format_p_values <- function(p_values) {
  texts <- formatC(p_values, digits = 2, format = "fg")
  replace(texts, which(p_values < 1e-4), paste0("<", formatC(1e-4, format = "f")))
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
    big.mark = thousands_mark()
  )
}

# A result's lines and titles may have been written under another `OutDec`.

# `lines`: text whose numbers are all counts. What is in quotes is the user's own.
with_current_thousands <- function(lines) {
  pattern <- r"["(?:[^"\\]|\\.)*"(*SKIP)(*FAIL)|(?<=\d),(?=\d{3})]"
  if (!is.null(lines)) gsub(pattern, thousands_mark(), lines, perl = TRUE)
}

# `title`: a loss's, which may have its parameter in brackets.
with_current_decimal <- function(title) {
  pattern <- r"[\([a-z]+ -?\d+\K[.,](?=\d+(e-\d+)?\))]"
  if (!is.null(title)) sub(pattern, getOption("OutDec"), title, perl = TRUE)
}
