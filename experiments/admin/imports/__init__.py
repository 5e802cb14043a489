"""Importing in four steps: the file, its columns, their values, and a preview to confirm."""
