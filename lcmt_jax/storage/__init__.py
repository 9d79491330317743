"""Models on disk: checkpoints, model folders, and importers of other toolkits' models."""
