"""Beam search with dynamic beam allocation. It sees only a step function."""
