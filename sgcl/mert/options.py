"""What is tuned for, and how widely the weights are searched."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from sgcl.errors import UserError, suggestion

METRICS = ("bleu", "chrf", "ter")
# sacreBLEU's other tokenizers download models, or need further packages.
TOKENIZERS = ("none", "13a", "intl", "zh", "char")


@dataclass(frozen=True, kw_only=True)
class Options:
    metric: str = "bleu"
    language: str = "en"
    tokenize: str | None = None
    """sacreBLEU's tokenizer for BLEU and TER. By default the one that suits `language`."""
    lowercase: bool = False
    restarts: int = 20
    random_directions: int = 0
    """How many random directions are tried when no axis gains."""
    fixed: Mapping[str, float | None] = field(default_factory=dict)
    """Weights that stay, by feature. None keeps the starting weight."""
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    seed: int = 1
    threads: int = 1
    refinements: int | None = None
    """Climbs after those from the restarts. By default fewer the longer the lists are, and none without restarts."""
    bags: int = 0
    """Average the weights over this many bootstrap samples of the sentences."""
    folds: int = 5
    """The folds of the cross-validation. 0 leaves it out."""

    def refinements_for(self, candidates: int) -> int:
        """Short lists have the roughest error surface, and their climbs cost the least."""
        return min(3 * self.restarts, max(2, 750_000 // candidates)) if self.refinements is None else self.refinements

    def brief_restarts_for(self, candidates: int) -> int:
        """The restarts within each bag and each fold."""
        return min(math.ceil(self.restarts / 10), 100_000 // candidates)

    def __post_init__(self) -> None:
        for name, choices in (("metric", METRICS), ("tokenize", TOKENIZERS)):
            if (value := getattr(self, name)) not in (*choices, None):
                raise UserError(f"unknown {name} '{value}'.{suggestion(value, choices)}")
        for name in ("restarts", "random_directions", "seed", "threads", "refinements", "bags", "folds"):
            if (getattr(self, name) or 0) < (least := int(name == "threads")):
                raise UserError(f"{name} must be at least {least}")
        for name in ("bags", "folds"):
            if getattr(self, name) == 1:
                raise UserError(f"{name} must be at least 2, or 0 for none")
        for name, (lower, upper) in self.bounds.items():
            if not lower <= upper:
                raise UserError(f"the lower bound of '{name}' must not lie above its upper bound")
