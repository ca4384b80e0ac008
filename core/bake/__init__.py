"""A result to a performance, and to tracks for the rig's channels."""
