"""Where and on what an experiment runs. Changing these reruns nothing."""

from pathlib import Path

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from sgcl.config.section import Section

# The environment variables that carry `machine.bfloat16` and `machine.nodes` to a model step.
BFLOAT16_VARIABLE, NODES_VARIABLE = "SGCL_BFLOAT16", "SGCL_NODES"


class Machine(Section):
    gpus: NonNegativeInt = 0
    nodes: PositiveInt = 1
    """GPUs on each node of a training, and its nodes."""
    threads: PositiveInt = 1
    """Threads of a model job. [More pay](../measurements.md#speed) only on idle cores."""
    bfloat16: bool = True
    """Use bfloat16 products where the hardware has them."""
    text_threads: PositiveInt = 16
    """The most processes of a text step."""
    checkpoint_minutes: PositiveFloat = 10.0
    """The time between checkpoints."""
    cache: str | None = None
    """For downloads and the model environment, by default `~/.cache/sgcl`."""
    interpreter: str | None = None
    """Your Python with the packages of `envs/fairseq.yaml` or `envs/fairseq-cuda.yaml`."""

    @property
    def cache_folder(self) -> Path:
        if self.cache:
            return Path(self.cache)
        from platformdirs import user_cache_path

        return user_cache_path("sgcl")
