PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench lock

demo: .venv/installed
	@$(BIN)/govbot demo

test: .venv/installed-dev .venv/tools/installed
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.check $(ARGS)
ifndef ARGS
	$(BIN)/python -m benchmarks.repositories
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.action
endif

lock: .venv/installed-dev
	$(BIN)/python -m action.lock $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[app,$*]"
	@touch $@

.venv/tools/installed: tests/tools.txt | $(BIN)/python
	$(PYTHON) -m venv .venv/tools
	.venv/tools/bin/python -m pip install --quiet --requirement $<
	@touch $@
