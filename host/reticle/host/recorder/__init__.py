"""Turns what a person does in a tab into a flow."""
