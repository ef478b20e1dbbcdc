# A test that needs an absent suggested package skips. When all are installed, this changes nothing.

absent_packages <- local({
  listed <- strsplit(utils::packageDescription("modelparts")$Suggests, ",")[[1]]
  names <- sub("[ (].*", "", trimws(listed))
  # A package that lacks one of its own dependencies is of no use either.
  installed <- utils::installed.packages()
  needs <- tools::package_dependencies(names, installed, c("Depends", "Imports"), recursive = TRUE)
  Filter(function(name) !all(c(name, needs[[name]]) %in% rownames(installed)), names)
})

# For what a test needs without naming it in `::` or in an error, such as in another process.
needs <- function(...) {
  for (package in intersect(c(...), absent_packages)) {
    skip(paste(package, "is not installed"))
  }
}

if (length(absent_packages) > 0) {
  `::` <- function(pkg, name) {
    package <- as.character(substitute(pkg))
    needs(package)
    getExportedValue(package, as.character(substitute(name)))
  }

  # Frameworks load the packages of their models themselves, and name them when that fails.
  skip_if_named <- function(error) {
    text <- conditionMessage(error)
    if (!inherits(error, "expectation") && grepl("package|install", text, ignore.case = TRUE)) {
      needs(regmatches(text, gregexpr("[[:alnum:].]*[[:alnum:]]", text))[[1]])
    }
  }

  test_that <- function(desc, code) {
    guarded <- bquote({
      withCallingHandlers(.(substitute(code)), error = skip_if_named)
    })
    eval(bquote(testthat::test_that(.(desc), .(guarded))), parent.frame())
  }
}
