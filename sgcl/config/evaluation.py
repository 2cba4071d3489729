"""How systems are tuned and tested."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from sgcl.config.section import Section

Beam = Annotated[int, Field(ge=1, le=200)]


class Evaluation(Section):
    beam: Beam = 5
    """The beam size on validation and test sets."""
    checkpoints: Literal["ensemble", "average"] = "ensemble"
    """Decode with the ensemble of the best checkpoints, or with the average of their weights."""


class Mert(Section):
    candidates: Beam = 100
    """The length of each system's k-best list, which is also its beam size."""
    restarts: NonNegativeInt = 20
    """Random starting points, beside the best single system."""
