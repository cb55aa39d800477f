# Short names for the common jobs. Each installs what it needs (scripts/setup); the build itself is plain CMake.
BUILD ?= build
# On a Mac the system's sqlite3 and Python cannot load extensions. Homebrew's can, but it keeps them off the PATH.
ifeq ($(shell uname),Darwin)
BREW := $(shell brew --prefix)
PYTHON ?= $(BREW)/opt/pytest/libexec/bin/python
export PATH := $(BREW)/opt/sqlite/bin:$(PATH)
export CMAKE_PREFIX_PATH ?= $(BREW)/opt/sqlite:$(BREW)/opt/libmd:$(BREW)
endif
# The system's Python, since one built by hand often cannot load SQLite extensions.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
# An environment with the programs of scripts/tools.yml. micromamba makes it if it is not there.
TOOLS ?= build-tools
STATIC = OFF
EMULATED = linux-aarch64 linux-musl-x86_64 windows-x86_64
PLATFORMS = linux-x86_64 $(EMULATED) macos-aarch64 macos-x86_64

export CMAKE_GENERATOR ?= Ninja
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
export ALMANAC_EXTENSION = $(abspath $(BUILD))/almanac
# ccache, where there is one, spares compiling what has not changed.
export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)
export CCACHE_BASEDIR ?= $(CURDIR)
export CCACHE_SLOPPINESS ?= pch_defines,time_macros

.PHONY: all configure demo test lint bench stress coverage dist test-dist dist-all test-windows test-platforms clean

all: configure
	cmake --build $(BUILD) --target almanac

configure:
	@scripts/setup build
	cmake -S . -B $(BUILD) -DCMAKE_BUILD_TYPE=Release -DALMANAC_STATIC=$(STATIC) --log-level=WARNING $(CMAKE_ARGS)

demo: all
	@scripts/setup demo
	env sqlite3 -bail -cmd ".load '$(ALMANAC_EXTENSION)'" < sql/demo.sql

test: configure
	@scripts/setup test
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(CMAKE_BUILD_PARALLEL_LEVEL)
	$(PYTHON) -m pytest -q $(ARGS)
	$(if $(ARGS),,$(PYTHON) -m pytest -q tests/model --cases=2 --scan=pages)
	$(if $(ARGS),,$(PYTHON) -m pytest -q tests/model --cases=2 --scan=sql)

lint: $(TOOLS)/bin/python lint-playground
	@scripts/setup build lint
	scripts/lint $(TOOLS)

bench: all
	@scripts/setup bench
	$(PYTHON) tests/bench/run.py $(ARGS)

stress: configure
	@scripts/setup test
	cmake --build $(BUILD)
	$(PYTHON) tests/stress/run $(ARGS)

coverage:
	@scripts/setup test
	scripts/coverage $(PYTHON) -m pytest -q $(ARGS)

dist: $(TOOLS)/bin/python
	@scripts/setup dist
	@$(MAKE) --no-print-directory configure STATIC=ON
	cmake --build $(BUILD) --target almanac almanac_static
	scripts/dist $(BUILD) $(TOOLS)

test-dist: dist
	@scripts/setup test hosts
	ALMANAC_SYSTEM_PYTHON=$(PYTHON) $(TOOLS)/bin/python -m pytest -q tests/hosts $(ARGS)

dist-all: dist
	scripts/cross $(PLATFORMS)
	@$(MAKE) --no-print-directory wasm
	$(TOOLS)/bin/python scripts/dist_all.py $(BUILD)

test-platforms: dist-all
	@scripts/setup test hosts binaries
	scripts/hosts $(EMULATED)
	build-platforms/tools/bin/actionlint
	node --test playground/tests/library.test.js
	ALMANAC_TOOLS=$(abspath $(TOOLS)) $(PYTHON) -m pytest -q tests/platforms
	ALMANAC_SYSTEM_PYTHON=$(PYTHON) $(TOOLS)/bin/python -m pytest -q tests/hosts -k 'tarball or wheel or node or plugins'
	ALMANAC_EXTENSION=build-platforms/linux-x86_64/almanac $(PYTHON) -m pytest -q

test-windows:
	@scripts/setup test
	QUICK=1 scripts/cross windows-x86_64
	scripts/hosts windows-x86_64
	$(PYTHON) -m pytest -q tests/platforms/test_sql.py -k 'windows-x86_64 and not every_digit' $(ARGS)

define install_tools
@command -v micromamba >/dev/null || { echo "Please install micromamba, or put the programs of $< in $1" >&2; exit 1; }
@echo "Installing the programs of $< into $1"
micromamba create --quiet --yes --prefix $(abspath $1) --file $<
@touch $@
endef

build-tools/bin/python: scripts/tools.yml
	$(call install_tools,build-tools)

build-platforms/tools/bin/zig: scripts/cross-tools.yml
	$(call install_tools,build-platforms/tools)

include playground/targets.mk

clean:
	rm -rf $(BUILD) build-sanitize build-threads build-coverage build-wheel build-platforms build-sources \
	  build-wasm dist
