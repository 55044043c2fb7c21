"""Checkpoints with random weights and documents made on the spot, for the benchmarks and the tests."""
