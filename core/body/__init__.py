"""Finds the body, what carries it about, and its limbs, with no bone names."""
