PYTHON ?= python3
BIN := .venv/bin
OLDEST := 3.14

version = $(shell $(1) -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)
FOUND := $(call version,$(PYTHON))

.PHONY: demo test test-slow-systems lint check-python

# Packages built for one version of Python do not load in another, so .venv is made anew.
ifneq ($(FOUND),$(call version,$(BIN)/python))
.PHONY: .venv/pyvenv.cfg
endif

demo: .venv/installed
	$(BIN)/glasswood demo

test: .venv/installed-for-tests
	$(BIN)/pytest -q -n auto --dist loadfile

test-slow-systems: .venv/installed-for-slow-systems
	tools/test_slow_systems.sh

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < tuple(map(int, "$(OLDEST)".split("."))))' || { \
	  echo "Glasswood needs Python $(OLDEST) or later, but $(PYTHON) $(if $(FOUND),is $(FOUND),does not run)." \
	    "Name another: make PYTHON=python$(OLDEST) $(MAKECMDGOALS)" >&2; \
	  exit 1; }

.venv/pyvenv.cfg: | check-python
	$(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	touch $@ .venv/installed

.venv/installed-for-slow-systems: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[test-slow-systems]"
	touch $@ .venv/installed .venv/installed-for-tests
