"""Action to Motion (`capture`), and Result to action (`bake`)."""
