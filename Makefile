PYTHON ?= python3
UV ?= uv

BIN := .venv-test/bin
LOCK := $(UV) pip compile pyproject.toml --quiet --universal --python-version 3.11 --generate-hashes \
	--custom-compile-command "make lock" --group build

.PHONY: demo test bench docs lock

# Judge two real edits of the example's prompt, on recorded replies. ARGS goes to `promptjury run`.
demo: .venv-demo/ready
	@.venv-demo/bin/python examples/support/demo.py $(ARGS)

# Lint, check types and layers, and test. ARGS goes to pytest.
test: .venv-test/ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile $(ARGS)

bench: .venv-test/ready
	$(BIN)/python benchmarks/run.py $(ARGS)

docs: .venv-test/ready
	$(BIN)/python docs/generate.py

# Pin what pyproject.toml asks for. Needs uv. ARGS=--upgrade moves every pin forward.
lock:
	$(LOCK) --output-file requirements/runtime.txt $(ARGS)
	$(LOCK) --group dev --constraints requirements/runtime.txt --output-file requirements/test.txt $(ARGS)

.venv-demo/ready: requirements/runtime.txt
.venv-test/ready: requirements/test.txt
.venv-demo/ready .venv-test/ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=...")'
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --require-hashes --requirement $(filter %.txt,$^)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation --editable .
	@touch $@
