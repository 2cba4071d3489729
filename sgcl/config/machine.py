"""Where and on what an experiment runs. Changing these reruns nothing."""

from pathlib import Path

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from sgcl.config.section import Section

# The environment variables that carry `machine.bfloat16` and `machine.nodes` to a model step.
BFLOAT16_VARIABLE, NODES_VARIABLE = "SGCL_BFLOAT16", "SGCL_NODES"


class Machine(Section):
    gpus: NonNegativeInt = 0
    """GPUs for one training, on each of its nodes. Above 0, decoding takes one, and the CUDA environment is built."""
    nodes: PositiveInt = 1
    """Nodes of a SLURM cluster that one training spans."""
    threads: PositiveInt = 1
    """CPU threads of one model job. Small models train faster as several jobs of one thread."""
    bfloat16: bool = True
    """Train with bfloat16 matrix products on a CPU or GPU that has instructions for them. Weights stay float32."""
    text_threads: PositiveInt = 16
    """The most processes of one text step, within the cores given."""
    checkpoint_minutes: PositiveFloat = 10.0
    """Time between the checkpoints that a killed training goes on from. Each validation writes one too."""
    cache: str | None = None
    """The folder for downloads and the model environment. By default `sgcl` in the user's cache folder."""
    interpreter: str | None = None
    """A Python that has the packages of `envs/fairseq.yaml`, to use and not build one."""

    @property
    def cache_folder(self) -> Path:
        if self.cache:
            return Path(self.cache)
        from platformdirs import user_cache_path

        return user_cache_path("sgcl")
