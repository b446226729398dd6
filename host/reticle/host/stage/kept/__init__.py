"""The data that a suite was accepted on."""
