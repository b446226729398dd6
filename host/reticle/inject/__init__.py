"""What runs in the app's own processes: the server agent, and the middleware (`asgi`, `wsgi`, `django`) that loads it.

It needs only the standard library of Python 3.10, and never raises into the app.
"""
