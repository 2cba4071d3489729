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
    """Jieba for Chinese, Moses otherwise. Set `false` for text that is already tokenized."""
    lowercase: bool = False
    """Train on lower-cased text, and score without regard to case."""
    normalize_punctuation: bool = False
    """Moses' punctuation normalisation, before tokenizing."""
    split_hyphens: bool = False
    """Split hyphenated words, as Moses' aggressive mode does."""
    reversible: bool = True
    """Record where there was no space, so that translations are joined without guessing."""
    no_break_spaces: bool = True
    """Keep no-break and other typographic spaces. Only a model with reversible text can write them."""
    compose_accents: bool = True
    """Give the model an accent that is stored apart from its letter as one character with it (Unicode NFC)."""
    remove_chinese_spaces: bool = False
    """Remove the spaces next to Chinese characters first, for a corpus of which some part is already segmented."""
    revision: Literal[1, 2] = 2
    """The rules that tokenizing takes from a language's code. Under 1, which 0.1.0 had, `fra` lacks those of `fr`."""
    marks: bool = True
    """In a quarter of the training pairs, put marks for code, numbers and the like, which the model learns to copy."""
    pieces: bool = False
    """Do not set this. It follows `bpe.model` and `model.start_from`."""


class Cleaning(Section):
    empty: bool = True
    """Drop a pair with an empty side."""
    min_words: PositiveInt = 1
    """Drop a pair with a side of fewer tokens."""
    max_words: PositiveInt = 250
    """Drop a pair with a side of more tokens."""
    max_ratio: Ratio | None = 9.0
    """Drop a pair in which one side has more than this many times the other's tokens. `null` turns it off."""
    placeholders: bool = False
    """Drop a pair with a side that only holds a place, such as `__NULL__`, `NaN` or `%s: {1}`."""
    markup: bool = False
    """Drop a pair whose sides have different HTML or XML tags, such as `<title>`."""
    copies: bool = True
    """Drop a pair that was left untranslated. Numbers, names, code and words that the corpus often keeps may stay."""
    strict: bool = False
    """Let those three rules drop every copy, tag and side of placeholders, and `max_ratio` judge short pairs too."""
    addresses: bool = False
    """Drop a pair that holds a web or mail address."""
    min_script_share: Annotated[float, Field(ge=0, le=1)] = 0.0
    """Drop a pair with a side where a smaller share of the words is in its language's script. Try 0.3."""
    language: bool = False
    """Drop a pair with a side that py3langid finds 100 times likelier to be in another language."""
    duplicates: bool = True
    """Keep only the first of identical pairs."""
    leaks: bool = True
    """Drop a pair that shares a sentence with a validation or test set. If `false`, such sentences are not scored."""
    max_leaks: Share = 0.25
    """Stop if those sets would take more than this share of the pairs out of training."""
    drop_overlap: Annotated[list[Name], OneOrMore] = []
    """Sets that came after the training began, whose sentences are dropped even though that retrains the models."""
    keep_overlap: Annotated[list[Name], OneOrMore] = []
    """Sets whose sentences stay in training. Only their other sentences are scored."""
    max_subwords: Annotated[int, Field(ge=1, le=LONGEST_INPUT)] = 250
    """Drop a pair with a side of more subwords. Longer validation and test sentences are translated in parts."""
    max_subword_ratio: Ratio | None = None
    """Like `max_ratio`, but it counts subwords."""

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
    """Merge operations: for both languages together if joint, else for each."""
    vocabulary: Literal["joint", "separate"] = "joint"
    """`joint` also shares the embeddings of both languages. Use `separate` for different scripts."""
    model: SubwordModel = "subword-nmt"
    """`sentencepiece` learns from raw text, and spells unseen characters in bytes."""
