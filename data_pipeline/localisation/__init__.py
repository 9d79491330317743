"""Localisation files (XLIFF, PO, TMX), and the markup and placeholders in their text."""
