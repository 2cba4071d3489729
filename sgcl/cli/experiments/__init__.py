"""The commands that set up, run and inspect experiments."""
