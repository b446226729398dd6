"""The process between an app and its PostgreSQL server. It uses only the standard library, so that it starts at once.

In the host's process, each query would wait for the interpreter whenever the host is busy.
"""
