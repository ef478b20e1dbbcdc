#!/bin/sh
# Runs R CMD check --as-cran on a tarball, offline, and fails on any error or warning.
set -eu
export _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false
R CMD check --as-cran --no-manual --output=build "$1"
! grep -E '^Status:.*(ERROR|WARNING)' build/modelparts.Rcheck/00check.log
