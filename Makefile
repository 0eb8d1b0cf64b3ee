PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)-lowest

# Each worker gets one BLAS thread, or the workers would fight over the cores.
ONE_THREAD := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
PYTEST := -m pytest -n auto --maxprocesses 4 --dist loadfile
# Left out on the lowest versions: browsers, notebooks, and sweeps over the variants of one kernel.
SLOW := test_notebooks.py test_docs.py test_quality.py test_processes.py viz/explorer runtime/test_kernels.py \
	neighbors/indexes neighbors/test_audit.py measures/test_against_scipy.py partition/communities \
	builders/test_knn.py builders/test_mst.py methods/test_chance.py

.PHONY: demo test test-lowest lint bench quality clean

demo: $(VENV)/.installed
	$(BIN)/python examples/demo.py

test: $(VENV)/.with-dev
	$(ONE_THREAD) $(BIN)/python $(PYTEST) $(ARGS)

# Compiling takes most of the time, so the kernels are left unoptimized, in a cache of their own.
test-lowest: $(LOWEST)/.installed
	$(ONE_THREAD) NUMBA_OPT=0 NUMBA_CACHE_DIR=$(LOWEST)/kernels SCIPY_ARRAY_API=1 \
		GRAPHCLUST_DATA=$(LOWEST)/none $(LOWEST)/bin/python $(PYTEST) $(SLOW:%=--ignore=tests/%) $(ARGS)

lint: $(VENV)/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 check --error-on-warnings

bench: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks $(ARGS)

quality: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks.quality $(ARGS)

clean:
	rm -rf $(VENV) $(LOWEST) .mypy_cache .pytest_cache .ruff_cache .import_linter_cache digits.graphml
	find . -name __pycache__ -prune -exec rm -rf {} +

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "graphclust needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

# Every dependency at the version that pyproject.toml names as its lowest.
$(LOWEST)/.installed: pyproject.toml
	$(PYTHON) -m venv $(LOWEST)
	grep -oE '"[][A-Za-z0-9,_-]+>=[0-9.]+' pyproject.toml | sed -E 's/"|\[.*\]//g; s/>=/==/' > $(LOWEST)/pins.txt
	$(LOWEST)/bin/python -m pip install --quiet --no-compile -c $(LOWEST)/pins.txt --editable ".[test,notebook,dask]"
	@touch $@
