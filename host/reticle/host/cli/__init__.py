"""The commands of `python -m reticle.host`."""
