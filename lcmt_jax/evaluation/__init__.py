"""Test sets, the scores of translations on them, and reports that compare runs."""
