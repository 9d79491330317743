PYTHON ?= python3
VENV ?= .venv
# For an accelerator: make run EXTRAS=dev,cuda12
EXTRAS ?= dev
BIN := $(VENV)/bin
READY := $(VENV)/.installed-$(EXTRAS)
PEERS ?= .venv-peers

FAIRSEQ ?= .venv-fairseq
# fairseq needs Python 3.10 or older. Without one, its row is left out.
OLD_PYTHON ?= python3.10
WEBLATE ?= .venv-weblate
# Weblate needs Python 3.12 or newer, and its system libraries. Without them, its test is skipped.
NEW_PYTHON ?= python3.12
export BENCH_OUT ?= runs/speed.json
# Packages are installed without bytecode. Unless Python may cache it, every start compiles them.
unexport PYTHONDONTWRITEBYTECODE

.DEFAULT_GOAL := run
.PHONY: translate serve run results test test-slow test-cluster test-peers bench bench-device lint install

# It downloads t5-small, 240 MB, the first time.
translate: $(READY)
	@$(BIN)/python examples/compare.py

serve: $(READY)
	$(BIN)/lcmt serve --model google-t5/t5-small --target-lang de \
		--glossary examples/german/glossary.csv $(ARGS)

run: $(READY)
	$(BIN)/python -m lcmt_jax.main --config=configs/lemma_suffix.py $(ARGS)

# From the committed scores. In reverse order, multi30k comes first.
results: $(READY)
	$(BIN)/lcmt report $$(ls -dr results/*) --markdown docs/results.md --output runs/results.html

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow" $(ARGS)

# Training every shipped config, and the other tests that compile the most.
test-slow: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m slow $(ARGS)

# With EXTRAS=dev,xmanager and LCMT_TEST_SLURM=1, it skips nothing.
test-cluster: $(READY)
	$(BIN)/pytest --numprocesses 2 tests/cluster $(ARGS)

# It needs LCMT_TEST_DATA, and EXTRAS=dev,torch.
test-peers: $(READY) $(PEERS)/.installed
	-$(MAKE) $(WEBLATE)/.installed
	LCMT_PEERS_PYTHON=$(abspath $(PEERS))/bin/python \
		LCMT_WEBLATE_PYTHON=$$(test -f $(WEBLATE)/.installed && echo $(abspath $(WEBLATE))/bin/python) \
		$(BIN)/pytest -rPs tests/peers $(ARGS)

# It needs LCMT_TEST_DATA; docs/performance.md has the rest.
bench: $(READY) $(PEERS)/.installed
	-$(MAKE) $(FAIRSEQ)/.installed
	$(BIN)/python -m benchmarks.speed --output "$$BENCH_OUT" --peers $(PEERS)/bin/python \
		$$(test -f $(FAIRSEQ)/.installed && echo --fairseq $(FAIRSEQ)/bin/python) $(ARGS)

# TORCH_PYTHON names a Python whose PyTorch sees the GPU, to time beside ours.
bench-device: $(READY)
	$(BIN)/python -m benchmarks.speed --output runs/speed-device.json --only device \
		$(if $(TORCH_PYTHON),--peers "$(TORCH_PYTHON)") $(ARGS)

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
	$(PEERS)/bin/pip install --quiet --no-compile pymarian sentencepiece torch==2.13.0 \
		transformers ctranslate2 protobuf 'numpy<2' pyyaml sacrebleu==2.3.1
	$(PEERS)/bin/pip install --quiet --no-compile --no-deps sockeye==3.1.34
	touch $@

$(WEBLATE)/.installed:
	$(NEW_PYTHON) -m venv $(WEBLATE)
	$(WEBLATE)/bin/pip install --quiet --no-compile 'weblate[postgres]==2026.10.1'
	touch $@

# Later releases of pip refuse the metadata of one of its dependencies.
$(FAIRSEQ)/.installed:
	$(OLD_PYTHON) -m venv $(FAIRSEQ)
	$(FAIRSEQ)/bin/pip install --quiet 'pip<24.1'
	$(FAIRSEQ)/bin/pip install --quiet --no-compile fairseq==0.12.2 torch==1.12.1 \
		torchaudio==0.12.1 'numpy<1.24' sentencepiece
	touch $@
