"""Where a stage's connections go: to services of its own, or nowhere."""
