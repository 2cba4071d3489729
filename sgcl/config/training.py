"""The model and its training, the same for every system."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from sgcl.config.section import AS_TYPED, Section, refusal
from sgcl.config.start import Start
from sgcl.schema import StepCount, in_steps

Probability = Annotated[float, Field(ge=0, lt=1)]


class Model(Section):
    layers: PositiveInt = 6
    decoder_layers: PositiveInt | None = None
    """Layers of each side, and of the decoder if they differ."""
    width: Annotated[int, Field(ge=4, multiple_of=2)] = 512
    feed_forward: PositiveInt = 2048
    heads: PositiveInt = 8
    """The Transformer's sizes."""
    dropout: Probability = 0.1
    """On embeddings and each block's output."""
    pre_norm: bool = False
    """Normalise before each block, which stands higher rates."""
    initialization: Literal["fairseq", "local"] = "fairseq"
    """`local` starts with heads that see neighbours and copy."""
    start_from: Start | None = None

    @model_validator(mode="after")
    def _heads_divide_width(self) -> "Model":
        if self.width % self.heads:
            raise refusal("heads", f"{self.heads} heads do not divide `model.width` ({self.width})")
        return self


class Training(Section):
    minutes: Annotated[float, Field(gt=0, le=1e6)] | None = None
    """The time of one training, for which sgcl [chooses the settings](presets.md#auto)."""
    steps: PositiveInt = 20000
    """The updates of each system."""
    tokens_per_step: PositiveInt = 8192
    """Tokens of an update, padding included."""
    batch_tokens: PositiveInt = 4096
    """The most tokens on one device at once."""
    pack: bool = False
    join: Probability = 0.0
    """Put several short pairs in a row, and join this share of them into longer ones."""
    sampled_words: PositiveInt | None = None
    """On a CPU, score only a batch's words and this many others."""
    optimizer: Annotated[Literal["adam", "muon", "muon-ngrams"], AS_TYPED] = "adam"
    """With `muon-ngrams`, subwords also learn from those of similar spelling."""
    learning_rate: PositiveFloat = 5e-4
    decay: Annotated[Literal["inverse-sqrt", "linear"], AS_TYPED] = "inverse-sqrt"
    warmup: StepCount = 0.05
    """The peak rate, its decay, which may be `linear`, and its warm-up."""
    hold: Probability = 0.0
    """Linear decay begins after this share of the steps."""
    label_smoothing: Probability = 0.1
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: NonNegativeFloat = 0.0
    """Weight decay is as in AdamW, and a norm of 0 does not clip."""
    validate_every: StepCount = 0.025
    """Steps between greedy validations."""
    keep_best: PositiveInt = 5
    """The checkpoints that are kept."""
    patience: PositiveInt | None = None
    """Validations without gain that end the vanilla, after linear decay has fallen to zero. Others get its steps."""
    freeze_embeddings: bool = False
    freeze_encoder_layers: NonNegativeInt = 0
    freeze_decoder_layers: NonNegativeInt = 0
    """Freeze the pretrained embeddings, or this many of the lowest layers."""

    @model_validator(mode="after")
    def _makes_sense(self) -> "Training":
        if in_steps(self.warmup, self.steps) > self.steps:
            reason = f"{self.warmup} steps exceed `training.steps` ({self.steps}). A share such as 10% scales."
            raise refusal("warmup", reason)
        # With minutes, packing is yet to be chosen.
        if self.join and not (self.pack or self.minutes):
            raise refusal("join", "needs `training.pack: true`")
        return self

    def with_shares_in_steps(self) -> "Training":
        counts = {key: in_steps(getattr(self, key), self.steps) for key in ("warmup", "validate_every")}
        return self.model_copy(update=counts)
