"""The gate: a change passes only if its lines ran in flows that pass, and no check was given up for it."""
