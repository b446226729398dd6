"""A stage's own folders: the copy of the repository, and a home."""
