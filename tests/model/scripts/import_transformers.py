"""For the warm server, whose first argument is the cache. Importing transformers takes longer than its work here."""

import sys
from pathlib import Path

from sgcl.runtime.transformers_packages import make_importable

make_importable(Path(sys.argv[1]))

from transformers import (  # noqa: E402, F401
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    M2M100ForConditionalGeneration,
    MarianMTModel,
)
