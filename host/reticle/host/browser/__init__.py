"""The browser that the host drives through Playwright."""
