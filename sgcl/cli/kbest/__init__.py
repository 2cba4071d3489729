"""The commands for k-best lists."""
