"""These run on a real GPU, or through `make test-simulated-gpu`, and skip without either."""
