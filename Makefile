PYTHON ?= python3
VENV ?= .venv
# For an accelerator: make run EXTRAS=dev,cuda12
EXTRAS ?= dev
BIN := $(VENV)/bin
READY := $(VENV)/.installed-$(EXTRAS)
PEERS ?= .venv-peers

.PHONY: run test test-peers lint install

run: $(READY)
	$(BIN)/python -m lcmt_jax.main --config=configs/lemma_suffix.py $(ARGS)

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

# It needs LCMT_TEST_DATA, and EXTRAS=dev,torch.
test-peers: $(READY) $(PEERS)/.installed
	LCMT_PEERS_PYTHON=$(abspath $(PEERS))/bin/python $(BIN)/pytest -rP tests/peers $(ARGS)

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

$(PEERS)/.installed:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --no-compile pymarian sentencepiece torch==2.13.0 transformers
	touch $@
