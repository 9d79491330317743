"""Checkpoints and model folders."""
