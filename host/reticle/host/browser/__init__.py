"""The browser that the host drives, over the DevTools protocol."""
