"""Which training pairs are dropped, and why."""
