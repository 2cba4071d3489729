"""Which text an experiment runs on."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt, StringConstraints, model_validator

from sgcl.config.corpus import TRAINING_KEYS, Address, Corpus
from sgcl.config.section import Name, OneOrMore, Section, Share, refusal
from sgcl.errors import suggestion

Language = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]{2,8}([-_][A-Za-z0-9]{2,8})*$", to_lower=True)]
DOWNLOAD = "download:"
HELD_OUT = "held-out"
SYNTHETIC = "synthetic"


class HoldOut(Section):
    """Pairs taken out of the training corpus. Each set gets at most a tenth of it."""

    valid: PositiveInt = 1000
    test: NonNegativeInt | None = None
    """The pairs to hold out. Without `data.test`, the set `held-out` gets 1,000."""
    seed: NonNegativeInt = 1
    """Decides which pairs."""


class Synthetic(Section):
    """A generated language pair in place of `train`, `valid` and `test`."""

    train: PositiveInt = 6000
    valid: PositiveInt = 200
    test: PositiveInt = 300
    """The sizes of a synthetic corpus."""
    misaligned: Annotated[float, Field(ge=0, lt=1)] = 0.05
    seed: NonNegativeInt = 1
    """Its share of noise, and its seed."""


class Noise(Section):
    """Faults put into the training corpus on purpose, to see what a curriculum makes of them.

    A spoilt target is another pair's target (misaligned), that of 1 to 3 lines before in a stretch of 50 (slipped),
    another pair's source (wrong_language), or its own source (copied). Or it keeps its first 25% to 70% (cut_short),
    has its words shuffled (garbled), or gets tags or a broken encoding (markup). A duplicate repeats an earlier pair.
    """

    misaligned: Share | None = None
    slipped: Share | None = None
    wrong_language: Share | None = None
    copied: Share | None = None
    cut_short: Share | None = None
    garbled: Share | None = None
    markup: Share | None = None
    duplicate: Share | None = None
    """The shares of the pairs to spoil on purpose. This needs separate validation and test sets."""
    seed: NonNegativeInt = 1
    """Decides which pairs."""

    @property
    def shares(self) -> dict[str, float]:
        """The share of each kind of noise that is set."""
        return {kind: share for kind, share in self if kind != "seed" and share}

    @model_validator(mode="after")
    def _has_some_noise(self) -> "Noise":
        if not 0 < sum(self.shares.values()) < 1:
            raise ValueError("give the share of at least one kind, such as `misaligned: 30%`, and under 100% in all")
        return self


class Data(Section):
    source: Language
    target: Language
    """Language codes, such as `fr`, `fra`, `fr-CA` or `fra_Latn`."""
    train: Annotated[list[Corpus], OneOrMore] = []
    valid: Corpus | None = None
    test: dict[Name, Corpus] = {}
    """[The corpora](formats.md). Missing sets are held out from `train`."""
    downloads: dict[Name, Annotated[list[Address], OneOrMore, Field(min_length=1)]] = {}
    """[Files](formats.md#downloads) that a corpus names as `download:NAME`."""
    check_sides: bool = True
    """Stop at [sides that do not fit](formats.md#sides-that-do-not-fit)."""
    hold_out: HoldOut = HoldOut()
    synthetic: Synthetic | None = None

    @property
    def corpora(self) -> dict[str, Corpus]:
        """Every corpus, by its key below `data`."""
        return {
            **{f"train.{number}": corpus for number, corpus in enumerate(self.train)},
            **({"valid": self.valid} if self.valid else {}),
            **{f"test.{name}": corpus for name, corpus in self.test.items()},
        }

    @property
    def corpus_names(self) -> list[str]:
        """A distinct name for each training corpus."""
        files = [one.origin.removeprefix(DOWNLOAD) for one in self.train]
        # A spreadsheet would take a name that begins with one of these for a formula.
        names = [one.name or Path(file).name.lstrip("=+-@ ") for one, file in zip(self.train, files, strict=True)]
        return [
            name if one.name or names.count(name) == 1 else f"{name} ({number})"
            for number, (name, one) in enumerate(zip(names, self.train, strict=True), 1)
        ] or [SYNTHETIC]

    @property
    def held_out_test_pairs(self) -> int:
        if self.hold_out.test is not None:
            return self.hold_out.test
        return 0 if self.test or self.synthetic else 1000

    @property
    def test_sets(self) -> list[str]:
        made = [SYNTHETIC] * bool(self.synthetic) + [HELD_OUT] * bool(self.held_out_test_pairs)
        return [*made, *self.test]

    @model_validator(mode="after")
    def _is_complete(self) -> "Data":
        if self.synthetic and self.corpora:
            raise refusal("synthetic", "takes the place of `train`, `valid` and `test`; give one or the other")
        if not (self.synthetic or self.train):
            raise refusal("train", "a training corpus is required")
        if not self.test_sets:
            raise refusal("test", "give a test set, or hold one out with `data.hold_out.test`")
        for name in self.test:
            if name.lower() in ("train", "valid", HELD_OUT):
                raise refusal(f"test.{name}", "this name is taken; give the test set another")
        for key, corpus in self.corpora.items():
            if key.startswith("train") and len(corpus.target) > 1:
                raise refusal(f"{key}.target", "a training corpus has one target; list several corpora instead")
            if corpus.source in corpus.target:
                raise refusal(f"{key}.target", "is the same file as the source")
            if corpus.is_swapped(self.source, self.target):
                raise refusal(key, f"by their names the sides are swapped: `data.source` is '{self.source}'")
            for location in corpus.locations:
                name = location.removeprefix(DOWNLOAD)
                if name != location and name not in self.downloads:
                    raise refusal(key, f"`data.downloads` has no '{name}'.{suggestion(name, self.downloads)}")
        return self

    @model_validator(mode="after")
    def _uses_make_sense(self) -> "Data":
        names, tags = [one.name for one in self.train], [one.tag for one in self.train]
        for key, corpus in self.corpora.items():
            if key.startswith("train"):
                if corpus.name and names.count(corpus.name) > 1:
                    raise refusal(f"{key}.name", f"another corpus is called '{corpus.name}' too")
            elif misplaced := [name for name in TRAINING_KEYS if name in corpus.non_default_values()]:
                raise refusal(f"{key}.{misplaced[0]}", "belongs to a training corpus")
            elif corpus.tag and corpus.tag not in tags:
                hint = suggestion(corpus.tag, list(filter(None, tags))) if any(tags) else ""
                raise refusal(f"{key}.tag", f"no training corpus has the tag '{corpus.tag}'.{hint}")
            elif not corpus.tag and tags and all(tags):
                raise refusal(key, "needs a `tag`, since every training corpus has one")
        return self


class Sources(Section):
    """All that a step needs to find and read some corpora."""

    source: str
    target: str
    corpora: list[Corpus]
    downloads: dict[str, list[Address]]
    cache: Path
    mirror: Path | None
    check_sides: bool = False
