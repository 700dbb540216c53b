PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: setup demo test test-slow lint bench lock

setup: $(READY)

$(READY): envs/requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --no-compile -r envs/requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# The demo keeps its own store, whichever one the environment names.
demo: export MLFLOW_TRACKING_URI =
demo: $(READY)
	$(BIN)/wicnn run --cores all --configfile config/demo.yaml --quiet rules host
	$(BIN)/wicnn table --results results/demo
	@echo "Report: results/demo/report/index.html"

test: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test-slow: $(READY)
	$(BIN)/pytest -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakemake --lint
	$(BIN)/snakefmt --check Snakefile rules

# PyTorch is only a baseline, so it stays out of the lock.
bench: $(READY)
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/python -m tests.benchmarks.run $(ONLY)

lock:
	uv pip compile pyproject.toml --extra dev --extra slurm --universal --python-version 3.11 \
		--no-header --no-annotate --output-file envs/requirements.lock
