"""An interview as a value: its trail, what an action does to it, what comes next, and the verdict. No Django."""
