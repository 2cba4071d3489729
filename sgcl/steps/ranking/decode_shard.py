"""Translate one shard of the training sources with beam size 1."""

from pathlib import Path

from sgcl.config.curriculum import Engine
from sgcl.errors import UserError
from sgcl.nmt.decoding.searching import Search, translate
from sgcl.nmt.decoding.shards import decode_shard
from sgcl.nmt.devices import Device
from sgcl.runtime.progress import Progress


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
        search = _greedy_search(model, engine, device, trusted)
    except UserError:
        raise
    except Exception as error:  # A user's own model can fail to load in any way.
        hint = " It needs its dictionaries beside it." if engine == "fairseq" else ""
        raise UserError(f"{model} cannot be loaded by {engine}: {error!s:.200}.{hint}") from error

    def greedily(sources: list[str], progress: Progress) -> list[str]:
        return [translation for [translation] in translate(search, sources, device.decoding_tokens, progress)]

    decode_shard(corpus, greedily, shard, shards, output)


def _greedy_search(model: Path, engine: Engine, device: Device, trusted: bool) -> Search:
    if engine != "fairseq":
        from sgcl.nmt.decoding.ct2_engine import beam_search

        return beam_search(model, device, beam=1, int8=engine == "ctranslate2-int8")
    from sgcl.nmt.decoding.fairseq_engine import plain_greedy_search

    return plain_greedy_search(model / "best-1.pt" if model.is_dir() else model, device, trusted)
