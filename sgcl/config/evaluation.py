"""How systems are tested."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from sgcl.config.section import AS_TYPED, Label, Section, refusal

Beam = Annotated[int, Field(ge=1, le=200)]
Metric = Literal["bleu", "chrf"]
METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF"}

# The built-in metrics, and names that would clash with a column of the tables.
_TAKEN = (
    *("bleu", "chrf", "ter", "system", "seed", "seeds", "signature", "translation"),
    *("sign", "bootstrap", "holm", "difference", "mark", "marks", "verdict", "results"),
)


class Evaluation(Section):
    metric: Annotated[Metric, AS_TYPED] = "bleu"
    """`bleu` or `chrf` picks checkpoints, swept values and tuned weights."""
    beam: Beam = 5
    """The beam size."""
    checkpoints: Literal["ensemble", "average"] = "ensemble"
    """`average` decodes with the kept checkpoints' mean."""
    engine: Annotated[Literal["ctranslate2", "fairseq"], AS_TYPED] = "ctranslate2"
    """What decodes with one checkpoint. Ensembles take the slower fairseq."""
    precision: Annotated[Literal["fastest", "float32"], AS_TYPED] = "fastest"
    """`fastest` takes [int8 or float16](translating.md#length-and-precision) after a check."""
    tune_length: bool = False
    """[Lengthen translations](translating.md#length-and-precision) where that raises `metric`."""
    bare: bool = False
    """Score the model's output for whole lines, as publications do."""
    own_metrics: dict[Label, str] = {}
    """[Your programs](systems.md#your-own-metrics), by name."""

    @property
    def tunes_decoding(self) -> bool:
        return self.tune_length or self.precision == "fastest"

    @field_validator("own_metrics")
    @classmethod
    def _names_are_free(cls, metrics: dict[str, str]) -> dict[str, str]:
        for name in set(metrics) & set(_TAKEN):
            raise refusal(name, "this name is taken; give the metric another")
        return metrics
