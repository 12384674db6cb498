# Every target sets up what it needs. Only Python 3.11 or later, pip and make are assumed.
PYTHON ?= python3
UV := .tools/bin/uv
# EXTRAS="--extra cuda" adds the tests that compile the GPU kernels.
RUN := $(UV) run --locked --python $(PYTHON) $(EXTRAS)

.PHONY: demo test lint

demo: $(UV)
	$(RUN) --no-dev pottsbench demo

test: $(UV)
	$(RUN) pytest

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) pyright

$(UV):
	$(PYTHON) -m pip install --quiet --target .tools uv
