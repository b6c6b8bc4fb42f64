PYTHON ?= python3
BIN := .venv/bin
UV := .venv-uv/bin/uv

.PHONY: demo test lint install upgrade

demo: install
	$(BIN)/textarmor demo

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

install: .venv/installed

# Pins the latest release of every library.
upgrade: | $(UV)
	$(UV) pip compile --quiet --upgrade --universal --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file constraints.txt

.venv/installed: pyproject.toml constraints.txt .python-version | $(UV)
	$(UV) venv --quiet --clear .venv
	$(UV) pip install --quiet --compile-bytecode --python .venv --constraints constraints.txt \
		--group dev --editable '.[cluster,demo,serve]'
	touch $@

$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/pip install --quiet uv
