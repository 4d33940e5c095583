PYTHON ?= python3
PORT ?= 8080
BIN := .venv/bin

.PHONY: serve test lint mar train java

serve: java  ## ARGS="--format legacy" passes options on
	exec $(BIN)/contract-parser serve --model-store model_store --port $(PORT) $(ARGS)

test: java
	$(BIN)/pytest $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

mar: .venv/installed
	$(BIN)/contract-parser archive --model-store model_store

train: .venv/installed  ## DATA=folder adds to corpus/
	$(BIN)/python -m laya_core.training.train $(addprefix --data ,$(DATA) corpus) --out runs/contract_parser $(ARGS)

java: .venv/installed
	@$(BIN)/python -m laya_core.serving.java

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
