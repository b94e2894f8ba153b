"""The examples of every app together: the list of them, and keeping them up to date."""
