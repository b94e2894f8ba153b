"""Diseases known by their profiles: the terms of an ontology that each is annotated with, and how often."""
