"""A guide on a phone with no signal: what it needs there, and what comes back."""
