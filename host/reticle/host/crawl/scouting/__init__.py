"""Goes ahead of the browser with plain requests, to learn which journeys are worth its time."""
