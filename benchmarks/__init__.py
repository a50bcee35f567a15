"""Measurements, each a ratio in one run. `docs/performance.md` has the figures."""
