PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin

.PHONY: demo test lint lint-js docs

demo: .venv/has-demo
	$(BIN)/askless demo

test: .venv/has-test
	$(BIN)/pytest -n 2 --dist loadfile -rs

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-js: node_modules/.installed
	npm run --silent check

docs: .venv/has-test
	$(BIN)/python docs/generate.py
	$(BIN)/python tests/web/api_types.py

node_modules/.installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund
	touch $@

# The target names the version, so an environment of another Python version is replaced.
$(BIN)/python$(PYTHON_VERSION):
	@if $(PYTHON) -c 'import sys; assert sys.version.startswith("$(PYTHON_VERSION).")' 2>/dev/null; then \
		$(PYTHON) -m venv --clear .venv; \
	elif command -v uv >/dev/null; then \
		uv venv --quiet --clear --seed --python $(PYTHON_VERSION) .venv; \
	else \
		echo "askless needs Python $(PYTHON_VERSION): install it, or run 'pipx install uv' so that make can download it." >&2; \
		exit 1; \
	fi

.venv/has-%: pyproject.toml $(BIN)/python$(PYTHON_VERSION)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[$*]"
	touch $@
