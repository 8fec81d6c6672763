PYTHON ?= python3
BIN := .venv/bin
# The demo needs no spaCy pipeline. The tests and benchmarks use these.
PIPELINES := en_core_web_sm fr_core_news_md de_core_news_md pt_core_news_md ro_core_news_md
TORCH := 2.13.0

.PHONY: demo test lint pipelines browser bench

demo: .venv/installed
	$(BIN)/rolecast demo -o demo-run

test: lint pipelines browser
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev pipelines
	cd benchmarks && ../$(BIN)/python commands.py && ../$(BIN)/python align_speed.py && ../$(BIN)/python formats.py

# The review page's tests drive Chromium, and are skipped where it is missing and cannot be installed non-interactively.
browser:
	@command -v chromium >/dev/null || ! command -v apt-get >/dev/null || [ "$$(id -u)" != 0 ] || \
		(apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes chromium >/dev/null)

pipelines: $(PIPELINES:%=.venv/pipeline-%)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev,cluster,neural]" "torch==$(TORCH)"
	touch $@

# conda-forge's builds are used where micromamba is available, since `spacy download` needs GitHub.
.venv/pipeline-%: | .venv/installed
	if command -v micromamba >/dev/null; then \
		rm -rf .venv/download-$* && \
		micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/download-$*" --channel conda-forge --no-deps "spacy-model-$*=3.8" && \
		cp -R "$$(dirname "$$(find .venv/download-$* -type d -name '$*-*.dist-info')")"/$** \
			"$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')" && \
		rm -rf .venv/download-$*; \
	else \
		$(BIN)/python -m spacy download $*; \
	fi
	touch $@
