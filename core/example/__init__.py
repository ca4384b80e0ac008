"""A generated dancer and music, for the first run, the demo and the tests."""
