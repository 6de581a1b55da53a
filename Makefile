PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# TORCH=cpu takes PyTorch's CPU build, which is some 5 GB smaller.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python $(if $(TORCH),--torch-backend $(TORCH))

.PHONY: install demo test lint kafka generated lock

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	@echo "Installing into .venv. The first time takes a minute or two."
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(INSTALL) --compile-bytecode --constraints requirements.lock --editable '.[s3]' --group dev
	touch $@

demo: install
	$(BIN)/aston demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kafka: install
	$(BIN)/python -m monitor.kafka.local

# The files that are written from the source. A test fails when they are out of date.
generated: install
	$(BIN)/aston config > config.toml
	$(BIN)/python -m monitor.schemas docs/schemas

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file requirements.lock
