"""A knowledge base as a value: its document, names and compiled form, and cases read against it. No Django."""
