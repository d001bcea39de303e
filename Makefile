PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo docs test lint check-wheel

install: $(INSTALLED)

$(INSTALLED): setup.py .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: $(INSTALLED)
	PYTHON=$(BIN)/python data/demo/run.sh demo-output

docs: $(INSTALLED)
	$(BIN)/python -m nematus.cli.option_reference doc/options.md

test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel:
	PYTHON=$(PYTHON) .ci/check_install
