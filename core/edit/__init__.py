"""Changes an edit, fits its transitions, and plays it."""
