# Each target sets up what it needs in .venv. Only Python 3.11 or later is assumed.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Each worker takes one long run of tests, so that few files set up their fixtures in both.
PYTEST := $(BIN)/pytest -q -n 2 --dist worksteal
TORCH := torch==2.13.0
HUGGING_FACE := transformers==5.27.1 accelerate==1.16.0

# The tests start hundreds of processes, each of which would otherwise parse all the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help set-up demo test test-pytorch test-jax lint format bench clean

help:
	@echo "make demo          train a convolutional network on handwritten digits"
	@echo "make test          run the tests, except the comparisons with PyTorch and JAX"
	@echo "make test-pytorch  run the comparisons with PyTorch"
	@echo "make test-jax      run the comparisons with JAX"
	@echo "make lint          check style and types; make format fixes the style"
	@echo "make bench         measure speed against PyTorch and JAX"

set-up: $(VENV)/has-test $(VENV)/has-lint

demo: $(VENV)/has-demo
	$(BIN)/python examples/digits.py

test: $(VENV)/has-test
	$(PYTEST) --ignore-glob="*_with_pytorch.py" --ignore-glob="*_with_jax.py" $(ARGS)

test-pytorch: $(VENV)/has-test $(VENV)/has-torch
	$(PYTEST) -o python_files="*_with_pytorch.py" $(ARGS)

test-jax: $(VENV)/has-test $(VENV)/has-jax
	$(PYTEST) -o python_files="*_with_jax.py" $(ARGS)

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@mkdir -p .typing && ln -sfn .. .typing/pullback
	$(BIN)/basedpyright --pythonpath $(BIN)/python

format: $(VENV)/has-lint
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bench: $(VENV)/has-bench
	$(BIN)/python benchmarks/run.py $(ARGS)

clean:
	rm -rf $(VENV) .typing .pytest_cache .ruff_cache build dist *.egg-info

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# A stamp for each extra of pyproject.toml. PyTorch comes first, so that its version is the pinned one.
$(VENV)/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@

$(VENV)/has-torch: | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check $(TORCH) $(HUGGING_FACE)
	@touch $@

$(VENV)/has-bench: $(VENV)/has-torch
