"""The verdict engine: evidence and a predicate in, a verdict out. No socket, clock or disk."""
