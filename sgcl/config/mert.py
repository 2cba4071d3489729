"""The features of the system `mert`, and how their weights are tuned."""

from typing import Annotated, NamedTuple

from pydantic import Field, NonNegativeInt, StringConstraints, model_validator

from sgcl.config.evaluation import Beam
from sgcl.config.section import Encoding, OneOrMore, Section, refusal

DISTILLED, ENSEMBLE = "distilled", "ensemble"
FEATURE_MODELS = ("reverse", "language_model")
COUNTS = ("word_count", "subword_count", "unknown_count")
# `mert.features` takes these, and the names of the trained systems.
FEATURE_NAMES = ("systems", *FEATURE_MODELS, "lexical", "translation_memory", "consensus_chrf", *COUNTS)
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
        """Whether it adds up subword by subword. The others need the whole candidate."""
        return not self.per_word and self.name not in ("reverse", "reverse_lexical", CONSENSUS.name)


MEMORY, CONSENSUS = Feature("translation_memory"), Feature("consensus_chrf")
# Every tuning has it, and starts from it alone.
PLAIN_ENSEMBLE = Feature("plain_ensemble", per_word=True)


class Mert(Section):
    features: Annotated[list[FeatureName], OneOrMore] = ["systems", MEMORY.name, CONSENSUS.name, "lexical", *COUNTS]
    """Also single systems, `reverse` and `language_model`."""
    per_word: bool = True
    """Add each model's score per subword."""
    monolingual: Annotated[list[str], OneOrMore] = []
    encoding: Encoding = "utf-8"
    """More target text for the language model."""
    own_features: dict[str, str] = {}
    """[Your programs](mert.md), by name."""
    candidates: Beam = 8
    """The beam of each steered search."""
    rounds: Annotated[int, Field(ge=2)] = 3
    """Beam searches for each sentence. At most 4 are made."""
    samples: Annotated[int, Field(ge=0, le=200)] = 12
    """Samples for each sentence."""
    show_ensemble: bool = True
    """Give the plain ensemble a row in the tables."""
    restarts: NonNegativeInt = 20
    random_directions: NonNegativeInt = 0
    refinements: NonNegativeInt = 0
    bags: Annotated[int, Field(ge=0, le=1000)] = 20
    """As [the options of `sgcl mert`](mert.md#commands)."""
    distillation_beam: Beam = 4
    """The beam that translates the training set for `distilled`."""

    @model_validator(mode="after")
    def _makes_sense(self) -> "Mert":
        if self.monolingual and "language_model" not in self.features:
            raise refusal("monolingual", "only the language model reads it: add `language_model` to `mert.features`")
        if self.bags == 1:
            raise refusal("bags", "must be at least 2, or 0 for none")
        return self

    @property
    def list_length(self) -> int:
        """About how many candidates a sentence gets."""
        return min(self.rounds, 4) * self.candidates + self.samples

    @property
    def feature_models(self) -> list[str]:
        return [name for name in FEATURE_MODELS if name in self.features]

    def forward_systems(self, trained: list[str]) -> list[str]:
        return [system for system in trained if "systems" in self.features or system in self.features]

    def built_in_features(self, trained: list[str]) -> list[Feature]:
        forms = [False, True] if self.per_word else [False]
        lexical = ["lexical", "reverse_lexical"] if "lexical" in self.features else []
        others = [name for name in (MEMORY.name, CONSENSUS.name, *COUNTS) if name in self.features]
        return [
            PLAIN_ENSEMBLE,
            *(
                Feature(model, form)
                for model in [*self.forward_systems(trained), *self.feature_models]
                for form in forms
            ),
            *map(Feature, [*lexical, *others]),
        ]
