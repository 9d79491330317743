"""Turns a corpus into the cached shards that the training stream reads."""
