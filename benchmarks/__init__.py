"""Side-by-side timings. `python -m benchmarks` runs them all, `python -m benchmarks NAME...` some."""
