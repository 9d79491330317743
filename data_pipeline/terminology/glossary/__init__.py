"""Termbases: reading them, and finding their terms in a sentence."""
