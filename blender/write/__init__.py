"""Puts baked tracks into a take's action, around the user's own keys."""
