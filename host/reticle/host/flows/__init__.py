"""Saved journeys: recording, storing and replaying them."""
