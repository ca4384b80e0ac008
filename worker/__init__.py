"""Runs the solver in another process, so that Blender never loads torch or dies with a GPU."""
