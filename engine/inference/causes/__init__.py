"""Several causes at once: context above, independent causes in the middle, and findings with causal tables below."""
