PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: train test test-slow gpu-check lint peers

# Settings go in ARGS: make train ARGS="game=connect4 run.minutes=5"
train: .venv/installed
	$(BIN)/python scripts/selfplay.py $(ARGS)

test: lint
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile --quiet

test-slow: .venv/installed-dev
	$(BIN)/python -m pytest -m slow

gpu-check: .venv/installed-dev
	$(BIN)/python benchmarks/gpu_check.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/installed

# The programs that benchmarks/ measures azero against. KataGo needs micromamba.
peers: | $(BIN)/python
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement benchmarks/peers.txt
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv-katago --channel conda-forge "katago=*=cpu*"
