"""Minimum error rate training (Och 2003)."""

from sgcl.mert.optimiser import Tuned, optimise
from sgcl.mert.pool import Pool, best_candidates

__all__ = ["Pool", "Tuned", "best_candidates", "optimise"]
