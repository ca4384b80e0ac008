"""The solver's process, and its installer."""
