"""Text and noise that are made up from a seed."""
