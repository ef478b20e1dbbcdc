# Prints the authors and the licence of each crate in vendor/.

metadata <- system2("cargo", c("metadata", "--offline", "--format-version", "1"), stdout = TRUE)
crates <- Filter(function(crate) !is.null(crate$source), jsonlite::parse_json(metadata)$packages)

cat(
  "modelparts is built with the Rust crates below. Their sources and licence texts are in",
  "tools/vendor.tar.xz.",
  sep = "\n"
)
for (crate in crates) {
  authors <- trimws(sub("<.*", "", unlist(crate$authors)))
  if (length(authors) == 0) {
    authors <- paste("the", crate$name, "developers")
  }
  cat("\n", crate$name, " ", crate$version, "\n", sep = "")
  cat("  Copyright: ", toString(authors), "\n  Licence: ", crate$license, "\n", sep = "")
}
