PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint bench stress simulate

demo: $(VENV)/installed
	$(BIN)/bayesbench run --plugin qdf,lda,parzen,mqdf1,mqdf2
	$(BIN)/bayesbench report

# Idle BLAS threads would otherwise spin, on cores that the other tests need.
test: $(VENV)/installed-dev
	$(BIN)/python -m compileall -q bayesbench plugins datasets
	OPENBLAS_THREAD_TIMEOUT=4 $(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev
	$(BIN)/python benchmarks/bench.py $(ROWS)

simulate: $(VENV)/installed-dev
	$(BIN)/python tests/simulations.py --runs 200

stress: $(VENV)/installed-dev
	$(BIN)/python tests/stress.py --kills 200 --starts 40

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
