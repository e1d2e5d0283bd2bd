PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint samples

demo: .venv/.product
	$(BIN)/audit demo

test: .venv/.dev
	$(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# INSURANCE is the public insurance.csv; sample_reports/README.md says where it comes from.
samples: .venv/.dev
	$(if $(INSURANCE),,$(error Give the data: make samples INSURANCE=path/to/insurance.csv))
	$(BIN)/python sample_reports/build.py "$(INSURANCE)"
	$(BIN)/python sample_reports/build_batch.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.product
