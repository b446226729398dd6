"""How `reticle run` gets in front of an app that has no line of middleware."""
