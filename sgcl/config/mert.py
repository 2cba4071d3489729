"""The features of the system `mert`, and how their weights are tuned."""

from typing import Annotated, NamedTuple

from pydantic import Field, NonNegativeInt, StringConstraints, model_validator

from sgcl.config.evaluation import Beam
from sgcl.config.section import Encoding, OneOrMore, Section, refusal

DISTILLED = "distilled"
FEATURE_MODELS = ("reverse", "language_model")
COUNTS = ("word_count", "subword_count", "unknown_count")
# `mert.features` takes these, and the names of the trained systems.
FEATURE_NAMES = ("systems", *FEATURE_MODELS, "lexical", *COUNTS)
FeatureName = Annotated[str, StringConstraints(to_lower=True)]


def label_of(name: str, per_word: bool = False) -> str:
    """Moses would read a name with an underscore as a sparse feature."""
    words = name.replace("-", "_").split("_")
    return "".join(word[:1].upper() + word[1:] for word in words) + "PerWord" * per_word + "0"


class Feature(NamedTuple):
    name: str
    per_word: bool = False

    @property
    def label(self) -> str:
        return label_of(*self)

    @property
    def steers(self) -> bool:
        """Whether it adds up subword by subword. The reverse direction needs the whole candidate."""
        return not self.per_word and self.name not in ("reverse", "reverse_lexical")


class Mert(Section):
    features: Annotated[list[FeatureName], OneOrMore] = ["systems", "lexical", *COUNTS]
    """Any of these, single systems' names, `reverse` and `language_model`. The last two cost a training each."""
    per_word: bool = True
    """Add each neural model's score per subword as a feature."""
    monolingual: Annotated[list[str], OneOrMore] = []
    """Files of target-language text, a sentence on each line, that the language model also trains on."""
    encoding: Encoding = "utf-8"
    """The encoding of those files."""
    own_features: dict[str, str] = {}
    """By name, programs that read lines of `source TAB candidate` and print a number for each."""
    candidates: Beam = 100
    """The length of the k-best lists, which is also the beam size."""
    rounds: Annotated[int, Field(ge=2)] = 25
    """The validation set is decoded at most this often."""
    restarts: NonNegativeInt = 20
    """Random starting points of each optimisation, beside the round's own weights."""
    random_directions: NonNegativeInt = 0
    """Random directions to search whenever no single weight gains."""
    refinements: NonNegativeInt = 0
    """Further searches, which fit the validation set a little more closely. Bags use none."""
    bags: Annotated[int, Field(ge=0, le=1000)] = 0
    """Average the weights over this many bootstrap samples of the validation set. That steadies them."""
    distillation_beam: Beam = 4
    """The beam with which the tuned combination translates the training set, for the system `distilled`."""

    @model_validator(mode="after")
    def _makes_sense(self) -> "Mert":
        if self.monolingual and "language_model" not in self.features:
            raise refusal("monolingual", "only the language model reads it: add `language_model` to `mert.features`")
        if self.bags == 1:
            raise refusal("bags", "must be at least 2, or 0 for none")
        return self

    @property
    def feature_models(self) -> list[str]:
        return [name for name in FEATURE_MODELS if name in self.features]

    def forward_systems(self, trained: list[str]) -> list[str]:
        return [system for system in trained if "systems" in self.features or system in self.features]

    def built_in_features(self, trained: list[str]) -> list[Feature]:
        forms = [False, True] if self.per_word else [False]
        lexical = ["lexical", "reverse_lexical"] if "lexical" in self.features else []
        return [
            *(
                Feature(model, form)
                for model in [*self.forward_systems(trained), *self.feature_models]
                for form in forms
            ),
            *map(Feature, [*lexical, *(count for count in COUNTS if count in self.features)]),
        ]
