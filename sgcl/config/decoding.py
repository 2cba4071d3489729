"""What the validation set has settled about how one model decodes. `translate/tuning.py` finds the values."""

from collections.abc import Sequence
from typing import Literal

import regex
from pydantic import BaseModel, FiniteFloat, NonNegativeInt

from sgcl.config.evaluation import Evaluation, Metric

Processor = Literal["cpu", "gpu"]
Precision = Literal["float32", "float16", "int8"]
# Or a few very long subwords would turn up everywhere.
_MOST_LETTERS = 8


class Decoding(BaseModel):
    tuned_for: Metric | None = None
    """The metric for which the next three were chosen, if they were."""
    end_bias: FiniteFloat = 0
    """Added to the logit of the end of the sentence. Below 0, translations get longer."""
    letter_bias: FiniteFloat = 0
    """Added to a subword's logit for each of its letters."""
    no_repeat: NonNegativeInt = 0
    """No run of this many subwords comes twice in a translation. 0 allows any."""
    precisions: dict[Processor, Precision] = {}
    """For each kind of processor that was checked. Any other computes in float32."""

    def biases(self, symbols: Sequence[str]) -> list[float] | None:
        """For each symbol of a dictionary of fairseq's, which begins with the start, padding, end and unknown."""
        if not (self.end_bias or self.letter_bias):
            return None
        letters = (min(_MOST_LETTERS, len(regex.findall(r"\w", symbol))) for symbol in symbols[4:])
        return [0.0, 0.0, float(self.end_bias), 0.0, *(round(self.letter_bias * count, 6) for count in letters)]

    def precision_on(self, processor: Processor) -> Precision:
        return self.precisions.get(processor, "float32")

    def under(self, evaluation: Evaluation) -> "Decoding":
        """Without what these settings turn off."""
        length = self if evaluation.tune_length else Decoding()
        return length.model_copy(update={"precisions": self.precisions if evaluation.precision == "fastest" else {}})

    def has_length_for(self, evaluation: Evaluation) -> bool:
        return not evaluation.tune_length or self.tuned_for == evaluation.metric

    def has_precision_for(self, evaluation: Evaluation, processor: Processor) -> bool:
        return evaluation.precision == "float32" or processor in self.precisions
