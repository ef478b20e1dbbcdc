#!/bin/sh
# Builds build/modelparts_<version>.tar.gz, which carries its crates and installs offline.
set -eu
root=$(pwd)
stage="$root/build/release/modelparts"
rm -rf build/release
mkdir -p "$stage/inst" "$stage/.cargo"
git ls-files -z | tar --null -T - -cf - | tar -xf - -C "$stage"

cd "$stage"
cargo vendor --locked --quiet vendor
cat > .cargo/config.toml <<'END'
[source.crates-io]
replace-with = "vendored"

[source.vendored]
directory = "vendor"
END
Rscript scripts/credits.R > inst/COPYRIGHTS
echo "Copyright: The bundled 'Rust' crates are credited in the file COPYRIGHTS." >> DESCRIPTION

# R CMD check notes any Cargo file at the top level, so those travel in the archive too.
tar -cJf tools/vendor.tar.xz vendor .cargo Cargo.toml Cargo.lock
rm -rf vendor .cargo Cargo.toml Cargo.lock
cd "$root/build"
R CMD build "$stage"
