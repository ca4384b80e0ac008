"""Several bodies in one shot: who plays what, where each stands, and pairs."""
