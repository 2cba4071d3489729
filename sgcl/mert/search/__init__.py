"""The search for the best weights on fixed lists."""
