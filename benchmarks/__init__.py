"""Side-by-side timings, and the checks on real data that are too long for tests. See docs/benchmarks.md."""
