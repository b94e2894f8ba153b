PYTHON ?= python3
BIN := .venv/bin
# Release 0.1 was installed under another name, and two distributions must not own the same files.
INSTALL := $(BIN)/pip uninstall --quiet --quiet --yes telltale && $(BIN)/pip install --quiet --editable

.PHONY: run test lint

run: .venv/installed
	$(BIN)/telltale serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/pip
	$(INSTALL) '.[dev,postgres,s3]'
	touch $@ .venv/installed
