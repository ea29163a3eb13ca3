# Each target is one plain Python command, which you can type yourself if you have no make.
.PHONY: book test html pdf lab install bench store

ifeq ($(OS),Windows_NT)
PYTHON ?= python
RUN := .venv/Scripts/python
else
PYTHON ?= python3
RUN := .venv/bin/python
endif
INSTALLED := .venv/installed
SETTINGS := $(if $(PROFILE),--profile $(PROFILE)) $(if $(filter-out 0,$(FRESH)),--fresh)

# PROFILE=quick cuts runs and budgets. FRESH=1 reuses no finished run.
book: $(INSTALLED)
	$(RUN) -m book build $(SETTINGS)

test: $(INSTALLED)
	$(RUN) -m pytest

html: $(INSTALLED)
	$(RUN) -m book html

# Needs TeX. A site built after it links to the PDF.
pdf: $(INSTALLED)
	$(RUN) -m book pdf

# REFRESH=1 moves copies that are older than the book to my-notebooks/earlier/, and copies anew.
lab: $(INSTALLED)
	$(RUN) -m book lab $(if $(filter-out 0,$(REFRESH)),--refresh) -- $(OPTIONS)

bench: $(INSTALLED)
	$(RUN) -m benchmarks

# For maintainers: write outputs and data/results/ back. CHAPTERS="07 10" does only those.
store: $(INSTALLED)
	$(RUN) -m book store $(CHAPTERS) $(SETTINGS)

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(RUN) -m pip install --constraint constraints.txt --editable ".[dev]"
	$(RUN) -c "open('$@', 'w').close()"

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv
