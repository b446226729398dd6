"""Gathers what the viewer shows of a step: its pictures, its waterfall, and the source around each line."""
