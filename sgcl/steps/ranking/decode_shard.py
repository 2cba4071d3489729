"""Translate one shard of the training sources with beam size 1."""

from itertools import islice
from pathlib import Path

from sgcl.config.curriculum import Engine
from sgcl.corpus.pairs import count_rows, format_pair, parse_pair, read_rows
from sgcl.errors import UserError
from sgcl.nmt.decoding.searching import Search, translate
from sgcl.nmt.devices import Device
from sgcl.runtime.atomic import text_output
from sgcl.runtime.parallel import chunks
from sgcl.runtime.progress import Progress

# Shards are made of whole blocks, and batches stay within a block. So the number of shards changes no translation.
BLOCK = 2048


def main(
    corpus: Path, model: Path, engine: Engine, shard: int, shards: int, gpus: int, threads: int, output: Path
) -> None:
    pairs = count_rows(corpus)
    blocks = -(-pairs // BLOCK)
    start, end = (min(pairs, blocks * boundary // shards * BLOCK) for boundary in (shard - 1, shard))
    device = Device(gpus, threads)
    try:
        search = _greedy_search(model, engine, device)
    except UserError:
        raise
    except Exception as error:  # A user's own model can fail to load in any way.
        hint = " It needs its dictionaries beside it." if engine == "fairseq" else ""
        raise UserError(f"{model} cannot be loaded by {engine}: {error!s:.200}.{hint}") from error
    progress = Progress("sentences", end - start)
    with text_output(output) as file:
        for block in chunks(map(parse_pair, islice(read_rows(corpus), start, end)), BLOCK):
            found = translate(search, [pair.source for pair in block], device.decoding_tokens, progress)
            for pair, [translation] in zip(block, found, strict=True):
                file.write(format_pair(pair._replace(target=translation)) + "\n")


def _greedy_search(model: Path, engine: Engine, device: Device) -> Search:
    if engine != "fairseq":
        from sgcl.nmt.decoding.ct2_engine import beam_search

        return beam_search(model, device, beam=1, int8=engine == "ctranslate2-int8")
    from sgcl.nmt.decoding.fairseq_engine import plain_greedy_search

    return plain_greedy_search(model / "best-1.pt" if model.is_dir() else model, device)
