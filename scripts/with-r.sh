#!/bin/sh
# Usage: with-r.sh "PACKAGES" COMMAND...
#
# Runs a command with an R that has the package's imports and PACKAGES, in which the word
# "suggested" stands for all that DESCRIPTION suggests. That R is the one on the PATH if it will do,
# or else a conda-forge environment in .toolchain/, or else the PATH's with packages from CRAN.
set -eu
packages=$1
shift
root=$(pwd)
sh ./configure >/dev/null
mkdir -p build/library
PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
R_LIBS="$root/build/library${R_LIBS:+:$R_LIBS}"
export PATH R_LIBS
# The tests and R CMD check need a UTF-8 locale.
case ${LANG:-C} in C | POSIX) export LANG=C.UTF-8 ;; esac
# One test needs Ctrl-C, which a job that was started in the background ignores.
if env --default-signal=INT true 2>/dev/null; then set -- env --default-signal=INT "$@"; fi
export NOT_CRAN=true

has_r() { command -v Rscript >/dev/null && Rscript -e 'quit(status = getRversion() < "4.2")'; }

if has_r && Rscript scripts/packages.R check $packages; then
  exec "$@"
fi

conda=$(command -v micromamba || command -v mamba || command -v conda || true)
if [ -n "$conda" ]; then
  prefix="$root/.toolchain/conda"
  if ! cmp -s environment.yml "$prefix/environment.yml"; then
    echo "Building R and its packages in .toolchain/ with $(basename "$conda")."
    rm -rf "$prefix"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
      "$conda" env create --quiet --prefix "$prefix" --file environment.yml
    cp environment.yml "$prefix/"
  fi
  # Packages that were built for another R must not be found first.
  unset R_HOME
  R_LIBS_USER="$prefix/lib/R/library" PATH="$prefix/bin:$PATH" exec "$@"
fi

if has_r; then
  mkdir -p .toolchain/cran
  R_LIBS="$R_LIBS:$root/.toolchain/cran"
  Rscript scripts/packages.R install $packages
  exec "$@"
fi

cat >&2 <<'END'
There is no R 4.2 or later on the PATH. Install one of these, and run make again:
  - micromamba, mamba or conda. make then builds R and its packages in .toolchain/.
  - R 4.2 or later with a C, C++ and Fortran compiler. make then installs the packages from CRAN.
    On Debian or Ubuntu: sudo apt install r-base-dev. On macOS: brew install r.
END
exit 1
