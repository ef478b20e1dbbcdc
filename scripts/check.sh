#!/bin/sh
# Runs R CMD check --as-cran on a tarball, offline, and fails on any error or warning.
set -eu
export _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false

# The check for circular dependencies reads the repositories' indexes, so it gets an empty one.
empty="$(pwd)/build/repository"
mkdir -p "$empty/src/contrib"
: > "$empty/src/contrib/PACKAGES"
cat > "$empty/profile.R" <<END
options(repos = sapply(c("CRAN", "BioCsoft", "BioCann", "BioCexp"), function(name) "file://$empty"))
END
export R_PROFILE_USER="$empty/profile.R"

R CMD check --as-cran --no-manual --output=build "$1"
! grep -E '^Status:.*(ERROR|WARNING)' build/modelparts.Rcheck/00check.log
