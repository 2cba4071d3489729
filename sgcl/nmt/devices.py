"""The processor that a model step runs on."""

import os
import time
from typing import NamedTuple

from sgcl.config.machine import BFLOAT16_VARIABLE
from sgcl.errors import UserError


class Device(NamedTuple):
    gpus: int
    threads: int

    @property
    def decoding_tokens(self) -> int:
        """Source tokens in a batch of greedy decoding with one model."""
        return 16_000 if self.gpus else 3_000

    @property
    def training_precision(self) -> str:
        """The type of the matrix products, by its name in torch."""
        import torch

        if self.gpus:
            return "float16"
        # Without these instructions, bfloat16 is emulated and far slower.
        return "bfloat16" if os.environ.get(BFLOAT16_VARIABLE) and torch.cpu._is_avx512_bf16_supported() else "float32"

    def beam_tokens(self, beam: int, models: int) -> int:
        return self.decoding_tokens * 4 // (beam * models + 3)

    def clock(self) -> float:
        """GPU-seconds, or without a GPU this process's CPU time, which other jobs do not inflate."""
        return self.gpus * time.monotonic() if self.gpus else time.process_time()

    def require_gpus(self, usable: int) -> None:
        if usable < self.gpus:
            raise UserError(
                f"this step needs {self.gpus} GPU(s), but {usable} can be used here. "
                "Change `machine.gpus`; 0 runs on the CPU."
            )

    def prepare_torch(self) -> None:
        import torch

        torch.set_num_threads(self.threads)
        if self.gpus:
            self.require_gpus(torch.cuda.device_count())
