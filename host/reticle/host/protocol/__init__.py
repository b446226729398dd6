"""Models of every message that enters the host."""
