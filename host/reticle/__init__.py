"""Reticle: verdicts on a running web app, for coding agents."""
