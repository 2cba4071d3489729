"""K-best lists and weights, in memory and as files."""
