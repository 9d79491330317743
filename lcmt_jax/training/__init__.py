"""The training step and loop. Their only source of data is an iterator of NumPy batches."""
