"""MERT's features, its tuning, and the translations under the tuned weights."""
