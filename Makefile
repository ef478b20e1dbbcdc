# Each target finds or builds the R that it needs: see scripts/with-r.sh.
WITH_R = sh scripts/with-r.sh
INSTALL = R CMD INSTALL --preclean --library=build/library .
VERSION = $(shell sed -n 's/^Version: //p' DESCRIPTION)

.PHONY: demo test lint document bench bench-scale bench-methods coverage release check

demo:
	$(WITH_R) "DALEX ranger" sh -c '$(INSTALL) && Rscript scripts/demo.R'

# ONLY is a pattern that picks R test files, as in `make test ONLY=losses`.
test:
	cargo test --locked
	$(WITH_R) suggested sh -c '$(INSTALL) && Rscript scripts/test.R'

lint:
	cargo fmt --all --check
	$(WITH_R) "suggested lintr" sh -c 'cargo check --locked --workspace \
	  && cargo clippy --locked --workspace --all-targets -- -D warnings \
	  && $(INSTALL) && Rscript scripts/lint.R'

document:
	$(WITH_R) roxygen2 Rscript -e 'roxygen2::roxygenise(load_code = "source")'

# ONLY is a pattern that picks workloads, as in `make bench ONLY=ranger`.
bench:
	$(WITH_R) "suggested modeldata" sh -c '$(INSTALL) && Rscript bench/peers.R "$(ONLY)"'

bench-scale:
	$(WITH_R) suggested sh -c '$(INSTALL) && Rscript bench/scale.R "$(ONLY)"'
	$(if $(ONLY),,$(WITH_R) suggested sh -c '$(INSTALL) && Rscript bench/parallel.R')

bench-methods:
	$(WITH_R) suggested sh -c '$(INSTALL) && Rscript bench/methods.R "$(ONLY)"'

coverage:
	$(WITH_R) suggested sh -c '$(INSTALL) && for part in bench/coverage*.R; do Rscript $$part || exit 1; done'

release:
	$(WITH_R) suggested sh scripts/release.sh

check: release
	$(WITH_R) suggested sh scripts/check.sh build/modelparts_$(VERSION).tar.gz
