"""Subsets from easy to hard, and the schedules that open them."""
