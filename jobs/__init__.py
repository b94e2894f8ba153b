"""Background work: a queue of named jobs, with their progress and their errors."""
