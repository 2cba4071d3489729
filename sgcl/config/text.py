"""How raw text becomes subwords, and which pairs are dropped on the way."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, model_validator

from sgcl.config.section import Name, OneOrMore, Section, Share, refusal

SubwordModel = Literal["subword-nmt", "sentencepiece"]
Ratio = Annotated[float, Field(ge=1)]
# The model has 1,024 positions, and may write twice as much as it reads.
LONGEST_INPUT = 500
# Separates the parts of an over-long sentence. All other text is single-spaced.
PART_BREAK = "  "

# The cleaning rules that are applied once the text is cut into subwords.
RULES_ON_SUBWORDS = {"max_subwords", "max_subword_ratio"}


class Text(Section):
    tokenize: bool = True
    """Jieba for Chinese, and otherwise Moses."""
    lowercase: bool = False
    """Train and score in lower case."""
    normalize_punctuation: bool = False
    split_hyphens: bool = False
    """Moses' normalisation, and its aggressive hyphens."""
    reversible: bool = True
    no_break_spaces: bool = True
    compose_accents: bool = True
    """The parts of [exact text](text.md#exact-text)."""
    remove_chinese_spaces: bool = False
    """Undo an earlier segmentation of Chinese."""
    revision: Literal[1, 2] = 2
    """Under 1, `fra` lacks the tokenizing rules of `fr`."""
    marks: bool = True
    """Teach the model to copy [marks](text.md#exact-text) for protected spans."""
    pieces: bool = False
    """Do not set this."""


class Cleaning(Section):
    empty: bool = True
    """Drop empty sides."""
    min_words: PositiveInt = 1
    max_words: PositiveInt = 250
    """The bounds on a side's tokens."""
    max_ratio: Ratio | None = 9.0
    """The largest ratio of the sides' tokens, beyond six words."""
    placeholders: bool = False
    """Drop sides such as `__NULL__` or `%s: {1}`."""
    markup: bool = False
    """Drop pairs whose tags differ."""
    copies: bool = True
    """Drop untranslated pairs, which would rank easiest. Names and code stay."""
    strict: bool = False
    """Let those four rules make no exceptions, as some benchmarks require."""
    addresses: bool = False
    """Drop pairs with a web or mail address."""
    min_script_share: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The least share of words in the language's script."""
    language: bool = False
    """Drop sides of 30 bytes or more that py3langid finds 100 times likelier to be foreign."""
    duplicates: bool = True
    """Keep only the first of identical pairs."""
    leaks: bool = True
    """Drop sentences of validation and test sets. If false, they are not scored."""
    max_leaks: Share = 0.25
    """Stop if that drops a larger share."""
    drop_overlap: Annotated[list[Name], OneOrMore] = []
    keep_overlap: Annotated[list[Name], OneOrMore] = []
    """What happens to [a late test set](text.md#validation-and-test-sets)."""
    max_subwords: Annotated[int, Field(ge=1, le=LONGEST_INPUT)] = 250
    max_subword_ratio: Ratio | None = None
    """The bounds on subwords, and on their ratio."""

    @property
    def rules_off(self) -> list[str]:
        """By their names in `cleaning.tsv`."""
        switches = {
            "overlap": self.leaks or self.drop_overlap,
            **{rule: getattr(self, rule) for rule in ("empty", "placeholders", "markup", "copies", "addresses")},
            "ratio": self.max_ratio,
            "script": self.min_script_share,
            "language": self.language,
            "duplicates": self.duplicates,
            "subword_ratio": self.max_subword_ratio,
        }
        return [rule for rule, is_on in switches.items() if not is_on]

    @model_validator(mode="after")
    def _makes_sense(self) -> "Cleaning":
        for name in set(self.keep_overlap) & set(self.drop_overlap):
            raise refusal("keep_overlap", f"'{name}' is in `drop_overlap` too. List it in one of them.")
        if self.min_words > self.max_words:
            raise refusal("min_words", f"is above `max_words` ({self.max_words}), which drops every pair")
        return self


class Bpe(Section):
    merges: PositiveInt = 8000
    """Merge operations for each vocabulary."""
    vocabulary: Literal["joint", "separate"] = "joint"
    """`separate` suits different scripts."""
    model: SubwordModel = "subword-nmt"
    """`sentencepiece` learns from at most 1M pairs, and can write unseen characters."""
