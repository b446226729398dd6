"""Connected tabs, their evidence, and the waiting that a verdict needs."""
