"""The stage that puts the terms that a draft has missed into the translation."""
