"""The model and its training, the same for every system."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from sgcl.config.section import AS_TYPED, Section, refusal
from sgcl.config.start import Start
from sgcl.schema import StepCount, in_steps

Probability = Annotated[float, Field(ge=0, lt=1)]


class Model(Section):
    layers: PositiveInt = 6
    """Layers of the encoder, and of the decoder."""
    decoder_layers: PositiveInt | None = None
    """Layers of the decoder, if they are to differ from the encoder's."""
    width: Annotated[int, Field(ge=4, multiple_of=2)] = 512
    """The size of embeddings and hidden states."""
    feed_forward: PositiveInt = 2048
    """The inner size of the feed-forward blocks."""
    heads: PositiveInt = 8
    """Attention heads."""
    dropout: Probability = 0.1
    """Dropout on embeddings and on each block's output."""
    pre_norm: bool = False
    """Normalise before each block and not after, which stands higher learning rates."""
    start_from: Start | None = None
    """A [pretrained model](../guides/fine-tuning.md) to go on from."""

    @model_validator(mode="after")
    def _heads_divide_width(self) -> "Model":
        if self.width % self.heads:
            raise refusal("heads", f"{self.heads} heads do not divide `model.width` ({self.width})")
        return self


class Training(Section):
    steps: PositiveInt = 20000
    """The budget: updates of each system."""
    tokens_per_step: PositiveInt = 8192
    """Tokens of one update, padding included, whatever the number of GPUs."""
    batch_tokens: PositiveInt = 4096
    """The most tokens on one device at a time. Gradients are accumulated up to `tokens_per_step`."""
    optimizer: Annotated[Literal["adam", "muon"], AS_TYPED] = "adam"
    """`muon` updates the layers' matrices with Muon, and all other weights with Adam."""
    learning_rate: PositiveFloat = 5e-4
    """The rate at the end of the warm-up."""
    decay: Annotated[Literal["inverse-sqrt", "linear"], AS_TYPED] = "inverse-sqrt"
    """How the rate falls after the warm-up. `linear` reaches zero at the end of the budget."""
    warmup: StepCount = 0.05
    """Steps up to the peak, at the start of each phase."""
    label_smoothing: Probability = 0.1
    """Label smoothing of the cross-entropy."""
    weight_decay: NonNegativeFloat = 0.0
    """Decoupled weight decay, as in AdamW."""
    clip_norm: NonNegativeFloat = 0.0
    """The largest gradient norm; 0 does not clip."""
    validate_every: StepCount = 0.025
    """Steps between validations, which decode greedily and score BLEU."""
    keep_best: PositiveInt = 5
    """How many of the best checkpoints are kept, to be ensembled or averaged."""
    patience: PositiveInt | None = None
    """End the vanilla after this many validations without a new best. The others get the steps that it used."""
    freeze_embeddings: bool = False
    """Leave the embeddings of `model.start_from` as they are, the output's included."""
    freeze_encoder_layers: NonNegativeInt = 0
    """Leave this many of its encoder's layers as they are, from the lowest up."""
    freeze_decoder_layers: NonNegativeInt = 0
    """Leave this many of its decoder's layers as they are."""

    @model_validator(mode="after")
    def _warms_up_within_budget(self) -> "Training":
        if in_steps(self.warmup, self.steps) > self.steps:
            reason = f"{self.warmup} steps exceed `training.steps` ({self.steps}). A share such as 10% scales."
            raise refusal("warmup", reason)
        return self

    def with_shares_in_steps(self) -> "Training":
        counts = {key: in_steps(getattr(self, key), self.steps) for key in ("warmup", "validate_every")}
        return self.model_copy(update=counts)
