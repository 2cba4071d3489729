"""Self-guided curriculum learning for machine translation."""
