"""Imports models that Marian trained, from its own files or from Hugging Face's."""
