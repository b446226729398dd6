"""Reads and drives a page from a worker. Standard library only, and no I/O."""
