"""What needs only numpy: no Blender, and no torch."""
