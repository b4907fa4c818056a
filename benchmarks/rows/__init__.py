"""The rows of the benchmark: one module per family of methods, each with a list `ROWS`."""
