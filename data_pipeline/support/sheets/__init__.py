"""Reads rows of cells from CSV, TSV and XLSX files."""
