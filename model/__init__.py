"""The data that crosses between Blender and the solver, and its arithmetic, in numpy alone."""
