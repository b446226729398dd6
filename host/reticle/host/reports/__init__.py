"""A run, as people and CI read it."""
