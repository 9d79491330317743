"""Test sets, scores and their table."""
