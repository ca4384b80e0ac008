"""What goes between Blender's data and the core's arrays."""
