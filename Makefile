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
DIST_TOOLS := $(abspath $(CARGO_TARGET_DIR))/dist-tools
LINUX_TARGET := $(shell uname -m)-unknown-linux-gnu

.PHONY: tools dist e2e-dist e2e-spark
.PHONY: e2e e2e-browser e2e-duckdb e2e-mcp e2e-clients e2e-install
.PHONY: build release demo example test soak store-fixture team-fixture bench prices lint lint-python install

tools:
	@scripts/need.sh cargo cc

build: tools
	cargo build $(CARGO_FLAGS)

release: tools
	cargo build $(CARGO_FLAGS) --release

demo: build
	$(DEBUG_BINARY) demo

# Rewrites what the repository keeps of the program's own output.
example:
	UPDATE_DOCS=1 cargo test $(CARGO_FLAGS) --lib the_empty_store
	cargo build $(CARGO_FLAGS)
	$(DEBUG_BINARY) demo --out "$(CARGO_TARGET_DIR)/example"
	rm -rf reports/example && mkdir reports/example
	cp -R "$(CARGO_TARGET_DIR)/example/report.md" "$(CARGO_TARGET_DIR)/example/charts" reports/example/
	UPDATE_DOCS=1 cargo test $(CARGO_FLAGS) --test integration written_pages

# The comparisons with public files are ignored unless their folders are named.
test: tools
	@scripts/need.sh git
	cargo test $(CARGO_FLAGS)
ifdef RETROLOG_REFERENCE_DATA
	cargo test $(CARGO_FLAGS) --test integration reference:: -- --ignored $(if $(RETROLOG_MEMORY_CHECKOUTS),,--skip checkouts_)
endif

# The fault tests that take minutes.
soak:
	cargo test $(CARGO_FLAGS) --test integration soak_ -- --ignored

# Writes tests/fixtures/stores/format-N.* for the current format. See docs/archive.md.
store-fixture:
	cargo test $(CARGO_FLAGS) --test integration write_the_fixture -- --ignored

# Writes tests/fixtures/teams/layout-N for the current layout. See docs/team.md.
team-fixture:
	cargo test $(CARGO_FLAGS) --test integration write_the_team_fixture -- --ignored

# Checks against real programs, which each target installs for itself.
e2e: e2e-browser e2e-duckdb e2e-mcp

e2e-duckdb: build
	tests/e2e/duckdb.sh "$(DEBUG_BINARY)" "$(abspath $(CARGO_TARGET_DIR))/e2e-duckdb"

# REPORTS names report.html files to check instead of the sample's.
e2e-browser: build
	tests/e2e/browser.sh "$(DEBUG_BINARY)" "$(CARGO_TARGET_DIR)/e2e-browser" $(REPORTS)

e2e-mcp: build
	python3 tests/e2e/probe_mcp.py "$(DEBUG_BINARY)" "$(CARGO_TARGET_DIR)/e2e-mcp"
	tests/e2e/mcp_client.sh "$(DEBUG_BINARY)" "$(CARGO_TARGET_DIR)/e2e-mcp-client"

# Not part of `e2e`, since it needs Java. On Debian and as root, it installs that too.
e2e-spark: build
	scripts/need.sh java || { apt-get update -qq && apt-get install -y -qq default-jre-headless; }
	scripts/python-tools.sh "$(CARGO_TARGET_DIR)/e2e-spark" "$$(cat deploy/spark/requirements.txt)"
	PYTHONPATH=benches python3 -B tests/e2e/spark.py "$(DEBUG_BINARY)" "$(CARGO_TARGET_DIR)/e2e-spark"

# Not part of `e2e`, since it makes a release build.
e2e-dist: dist
	scripts/python-tools.sh "$(CARGO_TARGET_DIR)/e2e-dist" uv==0.13.15
	tests/e2e/dist.sh dist "$(CARGO_TARGET_DIR)/e2e-dist/bin/uv" "$(DUCKDB_LIB_DIR)"

# Not part of `e2e`, since it needs user namespaces, which many containers forbid.
# CLIENTS picks some, such as CLIENTS="claude codex"; with `latest` among them, their newest versions run.
# RECHECK=1 checks the homes of the last run, and runs no client.
e2e-clients: build
	@scripts/need.sh python3 npm git
	python3 -B tests/e2e/clients/main.py "$(DEBUG_BINARY)" "$(CARGO_TARGET_DIR)/e2e-clients" $(CLIENTS) $(if $(RECHECK),--recheck)

# Not part of `e2e`, since it compiles DuckDB.
e2e-install:
	tests/e2e/install.sh "$(CARGO_TARGET_DIR)/e2e-install"

# Prints the table of speed goals, and then the other cases of benches/bench.py.
# CASES picks some, such as CASES="ledger scale", or CASES="goals --teams DIR" to time the homes of real teams in DIR.
bench: release
	python3 benches/bench.py "$(RELEASE_BINARY)" "$(CARGO_TARGET_DIR)/bench" $(CASES)

# LIST names a file or URL instead of LiteLLM's newest list.
prices: build
	python3 scripts/refresh_prices.py "$(DEBUG_BINARY)" $(LIST)

lint: lint-python
	cargo fmt --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- --deny warnings
	cargo check $(CARGO_FLAGS)

lint-python:
	scripts/lint-python.sh "$(CARGO_TARGET_DIR)/lint-python"

# A wheel, the npm packages and a tarball for this platform. On Linux, Zig compiles and links against glibc 2.28.
dist: export RETROLOG_PORTABLE = 1
dist: tools
	$(if $(DUCKDB_LIB_DIR),,$(error make dist needs DuckDB's prebuilt library))
ifeq ($(shell uname -s),Linux)
	scripts/python-tools.sh "$(DIST_TOOLS)" ziglang==0.17.1 cargo-zigbuild==0.24.1
	PATH="$(DIST_TOOLS)/bin:$$PATH" cargo zigbuild $(CARGO_FLAGS) --release --target $(LINUX_TARGET).2.28
	python3 -B scripts/dist.py "$(CARGO_TARGET_DIR)/$(LINUX_TARGET)/release/retrolog" "$(DUCKDB_LIB_DIR)" dist
else
	MACOSX_DEPLOYMENT_TARGET=11.0 cargo build $(CARGO_FLAGS) --release
	python3 -B scripts/dist.py "$(RELEASE_BINARY)" "$(DUCKDB_LIB_DIR)" dist
endif

# The binary looks for the library in ../lib/retrolog, so it outlives the checkout and the cache.
install: export RETROLOG_PORTABLE = 1
install: release
	install -d "$(PREFIX)/bin"
ifneq ($(DUCKDB_LIB_DIR),)
	install -d "$(PREFIX)/lib/retrolog"
	install -m 644 "$(DUCKDB_LIB_DIR)"/libduckdb.* "$(PREFIX)/lib/retrolog/"
endif
	install -m 755 $(RELEASE_BINARY) "$(PREFIX)/bin/retrolog"
	install -d "$(PREFIX)/share/man/man1"
	"$(PREFIX)/bin/retrolog" man > "$(PREFIX)/share/man/man1/retrolog.1"
	@echo "Installed $(PREFIX)/bin/retrolog"
