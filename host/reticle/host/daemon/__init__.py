"""The host as a process, and its clients."""
