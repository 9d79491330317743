"""From text to the ids that the model reads."""
