"""Subsets from easy to hard, and the schedules that open them. The settings import this, so NumPy is imported late."""
