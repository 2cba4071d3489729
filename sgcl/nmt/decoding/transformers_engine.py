"""Translating raw text with transformers."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from sgcl.config.text import LONGEST_INPUT
from sgcl.corpus.pairs import single_spaced
from sgcl.nmt.decoding.searching import in_batches, longest_output
from sgcl.nmt.devices import Device
from sgcl.nmt.pretrained.loading import load_model, load_tokenizer
from sgcl.runtime.progress import Progress


def translator(
    folder: Path,
    device: Device,
    beam: int,
    prefix: str = "",
    languages: Sequence[str | None] = (None, None),
    trusted: bool = False,
) -> Callable[[list[str], Progress], list[str]]:
    """Without `languages`, those in the folder's configuration are used. An over-long source is cut short."""
    device.prepare_torch()
    model, tokenizer, (source, target) = load_model(folder, trusted), load_tokenizer(folder), languages
    model.to("cuda" if device.gpus else "cpu")
    options: dict[str, Any] = {"num_beams": beam, "do_sample": False, "max_length": None}
    if source and target:
        tokenizer.src_lang = source.strip("_")
        options["forced_bos_token_id"] = tokenizer.convert_tokens_to_ids(target)
    # The decoder's start and a forced language are no text.
    first = 1 + (options.get("forced_bos_token_id", model.generation_config.forced_bos_token_id) is not None)
    words = filter(None, [None if source else target, prefix.strip()])
    before = "".join(f"{word} " for word in words)
    special = tokenizer.num_special_tokens_to_add()
    positions = getattr(model.config, "max_position_embeddings", 2 * LONGEST_INPUT)

    @torch.no_grad()
    def translate(sources: list[str], progress: Progress) -> list[str]:
        longest = min(LONGEST_INPUT, positions)
        encoded = tokenizer([before + one for one in sources], truncation=True, max_length=longest)["input_ids"]

        def search(batch: list[int]) -> list[str]:
            inputs = tokenizer.pad({"input_ids": [encoded[index] for index in batch]}, return_tensors="pt")
            limits = [min(longest_output(encoded[index][special:]), positions - first) for index in batch]
            found = model.generate(**inputs.to(model.device), max_new_tokens=max(limits) + first - 1, **options)
            # Cutting here makes a result independent of its batch.
            cut = [tokens[first : first + limit] for tokens, limit in zip(found.tolist(), limits, strict=True)]
            return tokenizer.batch_decode(cut, skip_special_tokens=True)

        translations = [""] * len(sources)
        lengths = [len(tokens) * bool(one) for tokens, one in zip(encoded, sources, strict=True)]
        # transformers goes on with finished sentences until the whole batch has ended, so batches are smaller.
        for batch, texts in in_batches(search, lengths, device.beam_tokens(beam, models=1) // 2):
            for index, text in zip(batch, texts, strict=True):
                translations[index] = single_spaced(text)
            progress.advance(len(batch))
        return translations

    return translate
