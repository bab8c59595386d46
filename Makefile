# Each target sets up what it needs in $(VENV). PINS adds requirements, such as an older pandas.
PYTHON ?= python3
VENV ?= .venv
PINS ?=
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
EXTRAS := dask,migrate,plot,xarray

.PHONY: demo test lint docs bench clean

demo: $(VENV)/.has-core
	$(BIN)/pd-hyper demo

test: $(VENV)/.has-test
	$(BIN)/pytest -n auto $(ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-core
	$(BIN)/python docs/make_api.py

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks.first_calls
	$(BIN)/python -m benchmarks.floors
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.sweep
	$(BIN)/python -m benchmarks.sweep --peers none --scale 1 10

clean:
	rm -rf $(VENV) dist .hypothesis .pytest_cache .mypy_cache .ruff_cache .import_linter_cache

$(VENV)/.has-core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable . $(PINS)
	touch $@

$(VENV)/.has-%: $(VENV)/.has-core
	$(INSTALL) --editable ".[$(EXTRAS)]" --group $* $(PINS)
	touch $@
