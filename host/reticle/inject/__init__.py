"""Middleware for a dev server: `asgi`, `wsgi` and `django`. It runs in the app's process, so it stays light."""
