"""Rotations, series, placements on the floor and hierarchies, as arrays."""
