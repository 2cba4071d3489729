"""The commands for a corpus by itself."""
