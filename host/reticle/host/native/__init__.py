"""The browser extension's side of the host: its installation, and its line."""
