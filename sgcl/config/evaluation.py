"""How systems are tested."""

from typing import Annotated, Literal

from pydantic import Field

from sgcl.config.section import Section

Beam = Annotated[int, Field(ge=1, le=200)]


class Evaluation(Section):
    beam: Beam = 5
    """The beam size on validation and test sets."""
    checkpoints: Literal["ensemble", "average"] = "ensemble"
    """Decode with the ensemble of the best checkpoints, or with the average of their weights."""
