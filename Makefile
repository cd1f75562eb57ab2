PYTHON ?= python3
BIN := .venv/bin
# The newest torch that the tests have passed with. To use another build, give its requirement and pip's options.
TORCH ?= torch==2.13.0
QT_LIBRARIES := libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core libxkbcommon0 \
	libxkbcommon-x11-0 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 \
	libxcb-render-util0 libxcb-shape0 libxcb-xkb1
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint wheel qt-libraries

demo: .venv/program qt-libraries
	$(BIN)/twinfill demo

test: .venv/tools qt-libraries
	$(BIN)/pytest

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: .venv/tools qt-libraries
	$(BIN)/python -m build --wheel
	$(BIN)/python tests/check_install.py "$(TORCH)" dist/*.whl

.venv/program: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/tools: .venv/program
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# Qt's wheels leave these to the system. Desktops that do not use apt come with them.
qt-libraries:
	@if command -v apt-get >/dev/null && ! dpkg-query --show --showformat '$${Status}\n' $(QT_LIBRARIES) 2>&1 | \
		awk '!/ok installed/ {exit 1}'; then \
		$(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq --no-install-recommends $(QT_LIBRARIES); fi
