"""The benchmark. Run it with experiments/bench."""
