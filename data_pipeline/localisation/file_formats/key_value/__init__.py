"""The formats in which an app keeps one file of keys and values for each language."""
