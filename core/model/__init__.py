"""What crosses to the solver and back: a problem, its parts, and a result."""
