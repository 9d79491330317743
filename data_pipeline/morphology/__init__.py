"""Words, their lemmas and their forms."""
