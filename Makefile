# Each target sets up what it needs: see .ci/python. ARGS goes to pytest or to the benchmark.
PYTHON := .ci/python
ZIP := dist/spatial_clustering.zip
export QGIS_FROM

.PHONY: demo test test-scipy lint zip bench bench-quick docs

demo:
	$(PYTHON) demo examples/demo.py build/demo

test:
	$(PYTHON) test -m pytest -q $(ARGS)

# The core without QGIS: on the latest Python and libraries, and on the two old versions of SciPy that differ most.
test-scipy:
	$(PYTHON) latest -m pytest -q tests/core $(ARGS)
	$(PYTHON) scipy-1.5 -m pytest -q tests/core $(ARGS)
	$(PYTHON) scipy-1.13 -m pytest -q tests/core $(ARGS)

lint: zip
	$(PYTHON) lint -m ruff check .
	$(PYTHON) lint -m ruff format --check .
	$(PYTHON) lint -m mypy -p spatial_clustering.core -p spatial_clustering.algorithms -p spatial_clustering.provider -m spatial_clustering
	$(PYTHON) lint -c 'from importlinter.cli import lint_imports_command; lint_imports_command()' --no-cache
	rm -rf build/zip && $(PYTHON) lint -m zipfile -e $(ZIP) build/zip
	$(PYTHON) lint -m bandit -q -r build/zip && rm -r build/zip

# Packs the last commit, less what .gitattributes leaves out.
zip:
	mkdir -p dist
	git archive --prefix=spatial_clustering/ -o $(ZIP) HEAD

bench:
	$(PYTHON) bench -m benchmarks $(ARGS)

bench-quick:
	$(PYTHON) bench -m benchmarks --quick $(ARGS)

docs:
	$(PYTHON) demo docs/make_reference.py
