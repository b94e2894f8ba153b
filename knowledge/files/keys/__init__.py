"""Identification keys. Each format is read into one neutral matrix, from which the document is built."""
