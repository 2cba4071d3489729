"""What puts the training pairs in order."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, model_validator

from sgcl.config.section import AS_TYPED, Encoding, Label, Section, refusal
from sgcl.curriculum.criteria import TEXT_CRITERIA
from sgcl.schema import one_of

Metric = Literal["bleu", "chrf", "ter"]
METRICS = get_args(Metric)
Subsets = Annotated[int, Field(ge=2, le=100)]
CRITERIA = ("recovery", *TEXT_CRITERIA, "loss-decline", "loss", "source-gain", "audit", "random", "file", "none")
# These give no order before the training starts.
WITHOUT_TABLE = ("loss-decline", "none")
# These need the weights of a guide, and not its translations.
BY_LOSS = ("loss", "source-gain")
_CRITERIA_OF_KEY = {
    "metric": ["recovery"],
    "guide": ["recovery", *BY_LOSS],
    "side": ["cross-entropy"],
    "file": ["file"],
}


class Ranking(Section):
    criterion: Annotated[str, one_of(CRITERIA), AS_TYPED] = "recovery"
    reverse: bool = False
    """[What makes a pair hard](systems.md#criteria), and whether the hardest come first."""
    metric: Label | None = None
    guide: Label | None = None
    """Its own values of these keys of `recovery`."""
    side: Annotated[Literal["source", "target", "both"], AS_TYPED] = "both"
    """The side that `cross-entropy` scores."""
    file: str | None = None
    encoding: Encoding = "utf-8"
    """The scores of the criterion `file`."""
    subsets: Subsets | None = None
    """Its own `curriculum.subsets`."""

    @property
    def scores_name(self) -> str:
        """Rankings for which this name is the same share one table of scores."""
        stem = re.sub(r"\W+", "-", Path(self.file).name.partition(".")[0]) if self.file else None
        side = None if self.side == "both" else self.side
        return "-".join(filter(None, [self.criterion, self.metric, side, stem, self.guide and f"by-{self.guide}"]))

    @property
    def name(self) -> str:
        """Its folder under `rankings/`."""
        return self.scores_name + "-reversed" * self.reverse + f"-{self.subsets}-subsets" * bool(self.subsets)

    @model_validator(mode="before")
    @classmethod
    def _implied_criterion(cls, given: Any) -> Any:
        if isinstance(given, str) and cls is Ranking:
            return {"criterion": given}
        if isinstance(given, dict) and given.get("criterion", "") is None:
            return given | {"criterion": "none"}
        return {"criterion": "file"} | given if isinstance(given, dict) and given.get("file") else given

    @model_validator(mode="after")
    def _keys_suit_criterion(self) -> "Ranking":
        for key, criteria in _CRITERIA_OF_KEY.items():
            if key in self.non_default_values() and self.criterion not in criteria:
                raise refusal(key, f"belongs to the criterion `{'` or `'.join(criteria)}`, not `{self.criterion}`")
        if self.criterion == "file" and not self.file:
            raise refusal("file", "the criterion `file` needs a file of scores")
        if self.criterion == "none" and self.reverse:
            raise refusal("reverse", "without a criterion there is no order to reverse")
        return self
