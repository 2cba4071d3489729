"""Faster forms of what fairseq computes. Each is tested against fairseq's own."""
