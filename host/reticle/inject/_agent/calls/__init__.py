"""One module for each HTTP client. None reads a body that the app has not."""
