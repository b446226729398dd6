"""What a flow did, as text to keep and to compare."""
