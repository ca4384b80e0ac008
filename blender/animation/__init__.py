"""Armatures, actions, curves and constraints, as Blender has them."""
