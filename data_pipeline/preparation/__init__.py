"""From a corpus to the cached shards that the training stream reads."""
