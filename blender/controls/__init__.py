"""Blender data to a Control. A new kind is one file, and one line in `table`."""
