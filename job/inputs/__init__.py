"""Reads a rig's settings and markers, for a request."""
