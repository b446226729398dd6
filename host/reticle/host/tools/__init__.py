"""One registry of tools, behind MCP, the command line, explore and pytest."""
