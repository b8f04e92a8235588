"""The benchmark behind docs/performance.md. Internal: run it as `examples/run bench`."""
