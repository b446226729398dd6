"""Messages and the time in, one tab's story out. No socket, clock or disk."""
