"""What is tuned for, and how widely the weights are searched."""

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

    def __post_init__(self) -> None:
        for name, choices in (("metric", METRICS), ("tokenize", TOKENIZERS)):
            if (value := getattr(self, name)) not in (*choices, None):
                raise UserError(f"unknown {name} '{value}'.{suggestion(value, choices)}")
        for name, least in (("restarts", 0), ("random_directions", 0), ("seed", 0), ("threads", 1)):
            if getattr(self, name) < least:
                raise UserError(f"{name} must be at least {least}")
        for name, (lower, upper) in self.bounds.items():
            if not lower <= upper:
                raise UserError(f"the lower bound of '{name}' must not lie above its upper bound")
