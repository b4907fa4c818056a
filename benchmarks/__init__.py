"""Side-by-side timings against other clustering software. Run with `make bench`."""
