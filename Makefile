# Needs Python 3.11 or newer, make and a C++ compiler. `make run BUNDLED=0` needs no compiler.

BUNDLED ?= 1
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
UV := $(or $(shell command -v uv),.tools/bin/uv)
UV_PIN := uv==0.13.15
BIN := .venv/bin
PINS := packaging/requirements$(if $(filter 0,$(BUNDLED)),-ollama).txt
READY := .venv/ready-$(basename $(notdir $(PINS)))
COMPILE := $(UV) pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
NEED_PYTHON = test -n "$(PYTHON)" || { echo "Install Python 3.11 or newer, or name it: make PYTHON=PATH"; exit 1; }

.PHONY: run test lint app bench reference pins

run: $(READY)
	@$(BIN)/python -m notewright $(ARGS)

test: $(READY)
	$(BIN)/python -m pytest $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The self-contained app, in dist/.
app: | $(UV)
	@$(NEED_PYTHON)
	$(PYTHON) packaging/build.py $(UV)

# BFCL, SCIFACT, KEPANO and COMMONMARK name the folders of those data sets. Without them, their parts are left out.
bench: $(READY)
	$(BIN)/python -m tests.benchmarks $(if $(BFCL),--bfcl "$(BFCL)")
	$(BIN)/python -m tests.benchmarks.questions
	$(BIN)/python -m tests.benchmarks.knowledge $(if $(SCIFACT),--scifact "$(SCIFACT)")
	$(BIN)/python -m tests.benchmarks.automations
	$(BIN)/python -m tests.benchmarks.editor $(if $(COMMONMARK),--commonmark "$(COMMONMARK)")
	$(BIN)/python -m tests.benchmarks.memory
	$(BIN)/python -m tests.benchmarks.catalogue
	$(BIN)/python -m tests.benchmarks.builder
	$(BIN)/python -m tests.benchmarks.openapi
	$(BIN)/python -m tests.benchmarks.graph
	$(BIN)/python -m tests.benchmarks.mods
	$(BIN)/python -m tests.benchmarks.peers
	$(BIN)/python -m tests.benchmarks.skills
	$(BIN)/python -m tests.benchmarks.tables $(if $(KEPANO),--kepano "$(KEPANO)")
	$(BIN)/python -m tests.benchmarks.links
	$(BIN)/python -m tests.benchmarks.reading
	$(BIN)/python -m tests.benchmarks.limits
	$(BIN)/python -m tests.benchmarks.faults
	$(BIN)/python -m tests.benchmarks.soak

# Writes docs/reference.md and resources/*.schema.json from the code.
reference: $(READY)
	$(BIN)/python -m tests.reference

# Keeps the pinned versions that still fit. `make pins ARGS=--upgrade` takes the newest.
pins: | $(UV)
	$(COMPILE) --all-extras $(ARGS) -o packaging/requirements.txt
	$(COMPILE) --extra dev -c packaging/requirements.txt -o packaging/requirements-ollama.txt

$(READY): pyproject.toml $(PINS) | $(UV)
	@$(NEED_PYTHON)
	@test -x $(BIN)/python || $(UV) venv --quiet --allow-existing \
		--python "$$($(PYTHON) -c 'import sys; print(sys.executable)')" .venv
	@echo "Installing Notewright's libraries into .venv."
ifneq ($(BUNDLED),0)
	@$(BIN)/python -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("llama_cpp"))' || { \
		command -v $(firstword $(CXX)) >/dev/null || command -v c++ >/dev/null || { \
			echo "There is no C++ compiler for llama.cpp. Install one, or use Ollama: make run BUNDLED=0"; exit 1; }; \
		echo "The first set-up compiles llama.cpp: about 2 minutes on 2 cores."; \
		echo "If you use Ollama, press Ctrl+C and skip it with: make run BUNDLED=0"; }
endif
	@$(BIN)/python packaging/install.py $(UV) --compile-bytecode --python $(BIN)/python -r $(PINS) -e .
	@$(BIN)/python -m notewright.cli.system
	@touch $@

.tools/bin/uv:
	@$(NEED_PYTHON)
	@echo "Installing uv into .tools."
	@if $(PYTHON) -m pip --version >/dev/null 2>&1; then $(PYTHON) -m pip install --quiet --target .tools $(UV_PIN); \
	else $(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet $(UV_PIN); fi || { \
		echo "Could not install uv. Check the network, or install uv or pip (apt-get install python3-pip)."; exit 1; }
