"""Plays one body's motion on another."""
