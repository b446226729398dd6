"""Which lines each flow runs, and which of them an edit touches."""
