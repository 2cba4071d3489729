"""Minimum error rate training (Och 2003). These names are public: see docs/reference/mert.md."""

from sgcl.mert.kbest.list_files import read_lists
from sgcl.mert.kbest.lists import Lists
from sgcl.mert.kbest.weight_files import read_weights, write_weights
from sgcl.mert.options import Options
from sgcl.mert.outer_loop import tune_with_decoder
from sgcl.mert.tuning import rerank, tune

__all__ = ["Lists", "Options", "read_lists", "read_weights", "rerank", "tune", "tune_with_decoder", "write_weights"]
