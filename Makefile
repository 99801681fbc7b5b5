PYTHON ?= python3
# Set this empty for PyPI's torch, which on Linux runs on a GPU.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
TORCH := --no-deps --constraint constraints.txt torch
VENV := .venv
BIN := .venv/bin
INSTALL := $(BIN)/pip install --constraint constraints.txt
EXAMPLES := .venv-examples
WINDOWS_TESTS ?= -m "not slow"

.PHONY: run test test-slow test-page test-jax test-windows test-pythons lint docs examples bench results install install-examples torch

# Each command may compile more, but only the first says so.
run: install
	$(BIN)/pyramid watch --agent ppo-cards --deal 0 --speed 8
	export PYRAMID_COMPILE_QUIETLY=1 && run=runs/ppo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/python train.py --policy cards --out $$run && \
	$(BIN)/python evaluate.py --agents random,greedy,guide,yours=$$run,oracle --html $$run/result.html

test: install
	$(BIN)/pytest --numprocesses 2 -m "not slow"

# Kernels check no bounds unless Numba is told to, so the engine's tests run again with that.
test-slow: install
	$(BIN)/pytest --numprocesses 2 -m "slow and not browser"
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/env/engine tests/env/search/solver tests/env/test_game.py \
		tests/env/envs/test_vector.py -m "not slow"

test-page: install
	$(BIN)/pytest -m browser

test-jax: install-examples
	$(EXAMPLES)/bin/pytest tests/env/jax tests/agents/_support/test_padding.py

test-windows:
	scripts/windows_python.sh -m pytest -rfEs $(WINDOWS_TESTS)

test-pythons:
	scripts/check_pythons.sh

# mypy finds agents/ under its installed name through a link.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	mkdir -p .mypy_cache/path && ln -sfn ../../agents .mypy_cache/path/pyramid_agents
	MYPYPATH=.mypy_cache/path $(BIN)/mypy -p pyramid_env -p pyramid_agents -p benchmarks -m train -m evaluate -p scripts

docs: install
	$(BIN)/pdoc --docformat google --output-directory build/api \
		pyramid_env pyramid_env.layout pyramid_env.observation pyramid_agents pyramid_agents.heuristics

examples: install-examples
	$(EXAMPLES)/bin/python examples/ppo.py --steps 16384 --deals 200 --out build/examples/0.pt
	$(EXAMPLES)/bin/python examples/recurrent_ppo.py --steps 8192 --deals 200 --out build/examples/1.pt
	$(EXAMPLES)/bin/python examples/tabular.py --episodes 1024
	$(EXAMPLES)/bin/python examples/language_model.py --help
	$(EXAMPLES)/bin/python examples/likelihood.py --help
	$(EXAMPLES)/bin/python examples/grpo.py --help
	$(EXAMPLES)/bin/python tests/transformers_examples.py build/examples/language
	$(EXAMPLES)/bin/python examples/torchrl_ppo.py --steps 4096 --deals 200
	$(EXAMPLES)/bin/python examples/tianshou_dqn.py --steps 2048 --deals 200
	$(EXAMPLES)/bin/python examples/minari_cloning.py --games 8 --deals 200
	$(EXAMPLES)/bin/python examples/search.py --deals 50
	$(EXAMPLES)/bin/python examples/alphazero.py --steps 2048 --deals 50 --out build/examples/2.pt
	$(EXAMPLES)/bin/python examples/jax_ppo.py --steps 100000 --deals 200 --out build/examples/3.npz

bench: install install-examples
	-$(INSTALL) --editable ".[bench]"
	$(BIN)/python -m benchmarks.steps
	$(BIN)/python -m benchmarks.heuristic
	$(BIN)/python -m benchmarks.optimal
	$(BIN)/python -m benchmarks.seeds_at_once
	$(EXAMPLES)/bin/python -m benchmarks.jax_steps

results: install
	$(BIN)/python -m benchmarks.results docs
	$(BIN)/python -m benchmarks.experiments docs

install:
	@$(PYTHON) scripts/make_venv.py .venv
	@$(MAKE) --silent .venv/installed

install-examples:
	@$(PYTHON) scripts/make_venv.py $(EXAMPLES)
	@$(MAKE) --silent $(EXAMPLES)/installed

.venv/installed: pyproject.toml constraints.txt
	$(MAKE) torch
	$(INSTALL) --editable ".[dev]"
	touch $@

$(EXAMPLES)/installed: pyproject.toml constraints.txt examples/requirements.txt
	$(MAKE) torch VENV=$(EXAMPLES)
	grep -Ev '^(filelock|gymnasium|pandas)==' constraints.txt > $(EXAMPLES)/constraints.txt
	$(EXAMPLES)/bin/pip install --constraint $(EXAMPLES)/constraints.txt \
		--requirement examples/requirements.txt --editable .
	touch $@

# Torch alone comes from its index. What it needs comes with the rest, at the pinned versions.
torch:
ifneq ($(TORCH_INDEX),)
	"$(VENV)/bin/pip" install --index-url "$(TORCH_INDEX)" --retries 0 --timeout 10 $(TORCH) || \
	echo "No torch from $(TORCH_INDEX). Taking the usual build; on Linux its CUDA is gigabytes."
endif
	"$(VENV)/bin/pip" install $(TORCH)
