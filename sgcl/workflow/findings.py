"""The outcome of one check of a machine or cluster."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    subject: str
    text: str
    """What was seen and, unless it is ok, the fix."""
