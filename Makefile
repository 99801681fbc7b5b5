PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: run test lint docs bench results install

run: install
	$(BIN)/pyramid watch --agent ppo-cards --deal 0 --speed 8
	run=runs/ppo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/python train.py --policy cards --out $$run && \
	$(BIN)/python evaluate.py --agents random,greedy,guide,yours=$$run,oracle

test: install
	$(BIN)/pytest --numprocesses 2

# mypy finds agents/ under its installed name through a link.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	mkdir -p .mypy_cache/path && ln -sfn ../../agents .mypy_cache/path/pyramid_agents
	MYPYPATH=.mypy_cache/path $(BIN)/mypy -p pyramid_env -p pyramid_agents -p benchmarks -m train -m evaluate

docs: install
	$(BIN)/pdoc --docformat google --output-directory build/api \
		pyramid_env pyramid_env.layout pyramid_env.observation pyramid_agents pyramid_agents.heuristics

bench: install
	-$(INSTALL) --editable ".[bench]"
	$(BIN)/python -m benchmarks.steps

results: install
	$(BIN)/python -m benchmarks.results docs

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable ".[dev]"
	touch $@
