"""Reads from the app's databases which rows an action changed. It never writes to them."""
