"""On a stage, the agent keeps the app from the developer's own data, and its mail from leaving.

Unlike the taps, these hooks do raise into the app: where a redirect is not sure, nothing is opened.
"""
