"""The training step and loop. They see only an iterator of NumPy batches."""
