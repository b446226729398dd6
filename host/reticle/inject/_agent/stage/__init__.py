"""The agent's part on a stage. It leads the app to the stage's data, and stands in for a fence where there is none.

Unlike the taps, this code does raise into the app: what is not sure to stay on the stage does not happen.
"""
