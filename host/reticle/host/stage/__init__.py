"""A stage: the app, started by Reticle, on data that is thrown away."""
