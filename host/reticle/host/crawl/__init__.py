"""Goes everywhere in an app with no model, reports what crashes, and keeps the journeys as flows."""
