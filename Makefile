PYTHON ?= python3
VENV ?= .venv
# For an accelerator: make run EXTRAS=dev,cuda12
EXTRAS ?= dev
BIN := $(VENV)/bin
READY := $(VENV)/.installed-$(EXTRAS)

.PHONY: run test lint install

run: $(READY)
	$(BIN)/python -m lcmt_jax.main --config=configs/lemma_suffix.py $(ARGS)

test: lint
	$(BIN)/pytest $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --editable '.[$(EXTRAS)]'
	touch $@
