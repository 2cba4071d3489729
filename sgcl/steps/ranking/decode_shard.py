"""Translate one shard of the training sources with beam size 1."""

import logging
from itertools import islice
from operator import eq
from pathlib import Path
from statistics import fmean

from sgcl.config.curriculum import Engine
from sgcl.corpus.pairs import count_rows, parse_pair, read_rows
from sgcl.errors import UserError
from sgcl.nmt.decoding.searching import Search, translate
from sgcl.nmt.decoding.shards import decode_shard
from sgcl.nmt.devices import Device
from sgcl.runtime.progress import Progress

log = logging.getLogger(__name__)
_CHECKED_SENTENCES, _LEAST_AGREEMENT = 500, 0.9


def main(
    corpus: Path,
    model: Path,
    engine: Engine,
    shard: int,
    shards: int,
    gpus: int,
    threads: int,
    output: Path,
    trusted: bool = False,
) -> None:
    device = Device(gpus, threads)
    try:
        search = _greedy_search(model, engine, device, trusted, corpus)
    except UserError:
        raise
    except Exception as error:  # A user's own model can fail to load in any way.
        hint = " It needs its dictionaries beside it." if engine == "fairseq" else ""
        raise UserError(f"{model} cannot be loaded by {engine}: {error!s:.200}.{hint}") from error

    def greedily(sources: list[str], progress: Progress) -> list[str]:
        return [translation for [translation] in translate(search, sources, device.decoding_tokens, progress)]

    decode_shard(corpus, greedily, shard, shards, output)


def _greedy_search(model: Path, engine: Engine, device: Device, trusted: bool, corpus: Path) -> Search:
    if engine != "fairseq":
        from sgcl.nmt.decoding.ct2_engine import beam_search, precision_of

        search = beam_search(model, device, 1, precision := precision_of(engine, device))
        return _checked(search, beam_search(model, device, 1), corpus, device) if precision == "float16" else search
    from sgcl.nmt.decoding.fairseq_engine import plain_greedy_search

    return plain_greedy_search(model / "best-1.pt" if model.is_dir() else model, device, trusted)


def _checked(half: Search, exact: Search, corpus: Path, device: Device) -> Search:
    """Some models overflow in float16. Every shard tries the same sentences, and so comes to the same choice."""
    rows = islice(read_rows(corpus), 0, None, max(1, count_rows(corpus) // _CHECKED_SENTENCES))
    sources = [parse_pair(row).source for row in rows]
    agreement = fmean(map(eq, *(translate(search, sources, device.decoding_tokens) for search in (half, exact))))
    if agreement < _LEAST_AGREEMENT:
        log.info(f"float16 translates only {agreement:.0%} of a sample as float32 does, so it decodes in float32")
    return half if agreement >= _LEAST_AGREEMENT else exact
