PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo docs bench lint test test-fast test-slurm test-gpu

# The Python packages and the model environment.
setup: .venv/installed
	$(BIN)/python -c "from sgcl.runtime.model_environment import Machine, interpreter_for; interpreter_for(Machine())"

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sgcl needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
# Where Python may not write bytecode, each job would compile sgcl anew.
	$(BIN)/python -m compileall -q sgcl
	touch $@

demo: .venv/installed
	$(BIN)/sgcl run demo-with-control

docs: .venv/installed
	$(BIN)/python docs/settings_tables.py

# Each stage beside the hand-written recipe. OPTIONS=--help lists the options.
bench: setup
	$(BIN)/python -m benchmarks.speed $(OPTIONS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules

# What needs neither Snakemake nor the model environment.
test-fast: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile tests/unit tests/translate

test: setup lint
	tests/install_browser.sh
# OpusTrainer pins an old SentencePiece, which only its unused modifiers need.
	$(BIN)/pip install --quiet --no-deps opustrainer==0.5 typo==0.1.5
# A third worker uses the cores while tests wait for signals and queues.
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

# Needs root on Debian. Installs SLURM, and runs a cluster of two nodes for as long as the tests take.
test-slurm: setup
	tests/slurm/install.sh
	tests/slurm/isolated.sh $(BIN)/pytest tests/slurm/test_cluster.py --durations 5

# On one GPU, without a network. INTERPRETER names a Python with the packages of envs/fairseq-cuda.yaml.
test-gpu:
	@tests/gpu/run.sh "$(INTERPRETER)"
