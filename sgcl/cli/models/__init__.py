"""The commands for finished models."""
