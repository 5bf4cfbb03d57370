PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)-lowest
WORKSPACE := $(or $(S2S_WORKSPACE),workspace)

.PHONY: demo test test-fast test-simulated-gpu test-long test-lowest lint install pins

# Runs the recipe $1, and shows what its system $2 makes of the source $3.
define show
$(BIN)/s2s run $1
@echo; echo "A synthetic source, and the output of the model just trained:"
@echo '$3' | tee "$(WORKSPACE)/$1.txt"
@$(BIN)/s2s generate "$(WORKSPACE)/models/$1/$2" --input "$(WORKSPACE)/$1.txt"
endef
SENTENCE := The small white cow likes two green frogs near the river.
ARTICLE := On Monday the zoo in the north bought 734 ladders, officials said.
STORY := {"context": "Ada painted the mill of Bergen in 1742. Li opened the tower of Lima in 1901.", "answer": "Bergen"}

demo: install
	$(call show,demo,rnnsearch,$(SENTENCE))
	$(call show,demo-summaries,abs,$(ARTICLE))
	$(call show,demo-questions,zhao,$(STORY))

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

test-fast: install
	S2S_DATA= OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal \
	    --ignore tests/end_to_end -m 'not long and not slow'

test-simulated-gpu: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -p tests.simulated_gpu.plugin tests/gpu

test-long: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,ray]'
	OMP_NUM_THREADS=1 $(BIN)/pytest -m long
	$(MAKE) test-lowest

# Prints each `name>=version` of pyproject.toml as `name==version`.
define FLOORS
import re, sys, tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
extras = project["optional-dependencies"]
for wanted in project["dependencies"] + extras["lora"] + extras["meteor"] + extras["ray"]:
    found = re.match(r"([\w.-]+)[^;]*>=\s*([\w.]+)", wanted) or sys.exit(f"{wanted} has no floor")
    print(*found.groups(), sep="==")
endef

# Exact pins make pip refuse a floor that another package rules out, rather than pick a later one.
test-lowest: export FLOORS := $(FLOORS)
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -c "$$FLOORS" > $(LOWEST)/floors.txt
	$(LOWEST)/bin/pip install --quiet --requirement $(LOWEST)/floors.txt --editable '.[dev]'
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest --numprocesses 2 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("s2s needs Python 3.11 or later. Name one with PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Keeps the pinned torch, and leaves out the CUDA packages that only some of its builds need.
pins:
	$(PYTHON) -m venv --clear $(VENV)
	$(BIN)/pip install --quiet "$$(grep '^torch==' constraints.txt)" --editable '.[dev]'
	{ head -n 1 constraints.txt; $(BIN)/pip freeze --exclude-editable \
	    | grep -Ev '^(nvidia|cuda|triton)' | sed 's/+[a-z0-9]*$$//'; } > constraints.new
	mv constraints.new constraints.txt
