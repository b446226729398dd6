"""Tries the steps of the saved flows again: as another user, with a failure half-way, twice at once, on more rows."""
