"""Drives an app with no script: by a model, or control by control."""
