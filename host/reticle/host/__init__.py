"""The host. Its commands and tools are public; its modules are not."""
