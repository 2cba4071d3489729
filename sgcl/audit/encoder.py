"""A pretrained multilingual sentence encoder, as one more signal."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sgcl.audit.tokens import MOST_CHARACTERS
from sgcl.corpus.pairs import Pair
from sgcl.errors import UserError, one_line
from sgcl.runtime.parallel import chunks


def load_encoder(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise UserError(
            "A sentence encoder needs the package sentence-transformers. In sgcl's checkout, run: "
            "pip install '.[encoder]'"
        ) from None
    try:
        # Pickled weights could run code too.
        return SentenceTransformer(name, trust_remote_code=False, model_kwargs={"use_safetensors": True})
    except (OSError, ValueError) as error:
        raise UserError(
            f"The encoder '{name}' cannot be loaded. Give a model's name on Hugging Face or its folder, with "
            f"safetensors weights and no code of its own. ({one_line(error)})"
        ) from None


def distances(encoder: Any, pairs: Iterable[Pair]) -> np.ndarray:
    """One minus the cosine of each pair's sides."""
    found = []
    for chunk in chunks(pairs, 512):
        texts = [text[:MOST_CHARACTERS] for pair in chunk for text in (pair.source, pair.target)]
        vectors = encoder.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        found.append(1 - (vectors[::2] * vectors[1::2]).sum(axis=1))
    return np.concatenate(found)
