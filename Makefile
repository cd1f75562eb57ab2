# The tasks are in ./run, which needs no make.
PYTHON ?= python3

.PHONY: demo test lint wheel

demo test lint wheel:
	$(PYTHON) run $@
