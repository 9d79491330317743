"""Benchmarks of speed, memory and the inflection judge."""
