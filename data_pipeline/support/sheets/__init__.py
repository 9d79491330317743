"""Rows of cells from CSV, TSV and XLSX files, as people save them."""
