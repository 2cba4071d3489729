"""How a corpus is audited for noise."""

from typing import Annotated

from pydantic import Field, NonNegativeInt

from sgcl.config.section import OneOrMore, Section, Share
from sgcl.config.systems.rankings import Ranking


class Audit(Section):
    cut: Share = 0.5
    """Drop a pair whose probability of being noise is at least this. Lower drops more."""
    language: bool = True
    """Look for sides in a wrong language. Set `false` for text that mixes languages on purpose."""
    markup: bool = True
    """Drop a pair that holds a tag or an HTML entity, or a side of placeholders alone."""
    duplicates: bool = True
    """Keep only the first of identical pairs."""
    encoder: str | None = None
    """A multilingual sentence encoder, by its name on Hugging Face or its folder. It needs the extra `encoder`."""
    signals: Annotated[list[Ranking], OneOrMore] = []
    """Rankings that sharpen it, such as `{criterion: source-gain, guide: vanilla-50}`. They are the first seed's."""
    sample: Annotated[int, Field(ge=1000, le=1_000_000)] = 100_000
    """The models learn from at most this many pairs, shared equally among the corpora."""
    seed: NonNegativeInt = 1
    """Decides the noise that the audit makes up to learn from."""
