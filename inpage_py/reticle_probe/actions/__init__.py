"""Plans for the actions that a person can take."""
