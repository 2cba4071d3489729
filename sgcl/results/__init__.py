"""A results folder: where its files lie, and the record of what made each."""
