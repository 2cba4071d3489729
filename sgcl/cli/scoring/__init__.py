"""The commands that score translations."""
