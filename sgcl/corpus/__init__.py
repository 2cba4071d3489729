"""Parallel text, from download to binarized subwords."""
