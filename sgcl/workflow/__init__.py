"""What the Snakefile needs to know, in plain Python."""
