"""A generated dancer, music and sketch, for the first run, the demo and the tests."""
