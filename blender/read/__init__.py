"""Plays actions on a rig to capture a source, and reads what is placed in the scene."""
