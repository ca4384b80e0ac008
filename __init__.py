"""MAMM for Blender: one clip and a control become a new action."""
