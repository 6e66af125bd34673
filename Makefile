# These targets link DuckDB's prebuilt library, and compile it from source only where that cannot
# be had. Plain `cargo build` always compiles it.

PREFIX ?= $(HOME)/.local
CARGO_TARGET_DIR ?= target
export CARGO_TARGET_DIR

ifndef DUCKDB_LIB_DIR
DUCKDB_LIB_DIR := $(shell scripts/prebuilt-duckdb.sh)
endif
ifneq ($(DUCKDB_LIB_DIR),)
export DUCKDB_LIB_DIR
FEATURES := --no-default-features
endif

CARGO_FLAGS := --locked $(FEATURES)
DEBUG_BINARY := $(abspath $(CARGO_TARGET_DIR))/debug/retrolog
RELEASE_BINARY := $(abspath $(CARGO_TARGET_DIR))/release/retrolog

.PHONY: build release demo example test soak store-fixture bench lint install
.PHONY: e2e e2e-browser e2e-duckdb e2e-mcp e2e-install

build:
	cargo build $(CARGO_FLAGS)

release:
	cargo build $(CARGO_FLAGS) --release

demo: build
	$(DEBUG_BINARY) demo

# Rewrites what the repository keeps of the program's own output.
example: build
	$(DEBUG_BINARY) demo --out "$(CARGO_TARGET_DIR)/example"
	rm -rf reports/example && mkdir reports/example
	cp -R "$(CARGO_TARGET_DIR)/example/report.md" "$(CARGO_TARGET_DIR)/example/charts" reports/example/
	UPDATE_DOCS=1 cargo test $(CARGO_FLAGS) --test integration written_pages

test:
	cargo test $(CARGO_FLAGS)

# The fault tests that take minutes.
soak:
	cargo test $(CARGO_FLAGS) --test integration soak_ -- --ignored

# Writes tests/fixtures/stores/format-N.* for the current format. See docs/archive.md.
store-fixture:
	cargo test $(CARGO_FLAGS) --test integration write_the_fixture -- --ignored

# Checks against real programs, which each target installs for itself.
e2e: e2e-browser e2e-duckdb e2e-mcp

e2e-duckdb: build
	tests/e2e/duckdb.sh "$(DEBUG_BINARY)" "$(abspath $(CARGO_TARGET_DIR))/e2e-duckdb"

e2e-browser: build
	tests/e2e/browser.sh "$(DEBUG_BINARY)" "$(CARGO_TARGET_DIR)/e2e-browser"

e2e-mcp: build
	python3 tests/e2e/probe_mcp.py "$(DEBUG_BINARY)" "$(CARGO_TARGET_DIR)/e2e-mcp"

# Not part of `e2e`, since it compiles DuckDB.
e2e-install:
	tests/e2e/install.sh "$(CARGO_TARGET_DIR)/e2e-install"

# CASES picks some of benches/bench.py's cases, such as CASES="ingest scale".
bench: release
	python3 benches/bench.py "$(RELEASE_BINARY)" "$(CARGO_TARGET_DIR)/bench" $(CASES)

lint:
	cargo fmt --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- --deny warnings
	cargo check $(CARGO_FLAGS)

# The binary looks for the library in ../lib/retrolog, so it outlives the checkout and the cache.
install: release
	install -d "$(PREFIX)/bin"
ifneq ($(DUCKDB_LIB_DIR),)
	install -d "$(PREFIX)/lib/retrolog"
	install -m 644 "$(DUCKDB_LIB_DIR)"/libduckdb.* "$(PREFIX)/lib/retrolog/"
endif
	install -m 755 $(RELEASE_BINARY) "$(PREFIX)/bin/retrolog"
	install -d "$(PREFIX)/share/man/man1"
	$(RELEASE_BINARY) man > "$(PREFIX)/share/man/man1/retrolog.1"
	@echo "Installed $(PREFIX)/bin/retrolog"
