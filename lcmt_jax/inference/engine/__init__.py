"""Runs the model for the stages: it searches, rescores and aligns text, in batches."""
