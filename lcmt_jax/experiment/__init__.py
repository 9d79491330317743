"""One run from corpus to table: prepare, train, save, translate, score."""
