"""What the server imports in the model environment."""

import fairseq  # noqa: F401
import sacremoses  # noqa: F401
import torch._dynamo  # noqa: F401
