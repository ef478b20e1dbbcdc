#!/bin/sh
# Builds src/libmodelparts.a. Makevars runs this in src/, on Windows with a Rust target.
set -eu
cd ..
PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
cargo --version
rustc --version

target=${1:-}
# pkgload::load_all() sets DEBUG.
if [ "${DEBUG:-}" = true ]; then profile=dev folder=debug; else profile=release folder=release; fi
set -- --locked --package modelparts --profile "$profile" --target-dir target
[ -z "$target" ] || set -- "$@" --target "$target"

# A release tarball carries its crates, and builds offline without touching the home directory.
if [ -f tools/vendor.tar.xz ]; then
  trap 'rm -rf vendor .cargo Cargo.toml Cargo.lock target' EXIT
  tar -xf tools/vendor.tar.xz
  CARGO_HOME="$(pwd)/.cargo"
  export CARGO_HOME
  set -- "$@" --offline -j 2
fi

cargo build "$@"
cp "target/$target/$folder/libmodelparts.a" src/
