"""`python -m sgcl.nmt.decoding.worker LOG GPUS THREADS` keeps a model loaded in the model environment.

Each line of its input is a request, as JSON: a method of `Worker` and its arguments. Each gets a line in answer.
"""

import base64
import gc
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sgcl.config.decoding import Decoding
from sgcl.errors import UserError
from sgcl.nmt.decoding import ct2_engine
from sgcl.nmt.decoding.searching import Search, scored_translations
from sgcl.nmt.devices import Device
from sgcl.runtime.logs import log_to


class Worker:
    """What needs only CTranslate2 also runs in the caller's process."""

    _search: Callable[[list[str]], list]

    def __init__(self, device: Device) -> None:
        self._device, self.gpus = device, device.gpus

    def ask(self, method: str, **arguments: Any) -> Any:
        return getattr(self, method)(**arguments)

    def load_converted(self, folder: str, beam: int, decoding: dict[str, Any]) -> None:
        tuned = Decoding(**decoding)
        precision = tuned.precision_on(self._device.processor)
        search = ct2_engine.beam_search(Path(folder), self._device, beam, precision, tuned.no_repeat, scored=True)
        tokens = self._device.beam_tokens(beam, models=1)
        # Parts need little memory, and at the end of each batch all threads wait for the last one.
        self._use(search, 10 * tokens if ct2_engine.works_in_parts(Path(folder), self._device) else tokens)

    def load_checkpoints(self, checkpoints: list[str], beam: int, decoding: dict[str, Any]) -> None:
        from sgcl.nmt.decoding.fairseq_engine import load_models
        from sgcl.nmt.fast.search import ensemble_search

        models, tuned = load_models(list(map(Path, checkpoints)), self._device), Decoding(**decoding)
        if tuned.precision_on(self._device.processor) == "float16":
            models = [model.half() for model in models]
        self._use(ensemble_search(models, beam, tuned), self._device.beam_tokens(beam, len(models)))

    def save_plain_model(self, checkpoint: str, weights: str) -> None:
        from sgcl.nmt.decoding.plain_models import save_plain_model

        save_plain_model(Path(checkpoint), Path(weights))

    def load_tuned(self, parts: dict[str, Any], is_training_set: bool) -> None:
        from sgcl.config.decoder_parts import DecoderParts
        from sgcl.nmt.decoding.candidates import Candidates

        self.lists = Candidates(DecoderParts.model_validate(parts), self._device, is_training_set).lists

    def export_for_transformers(
        self, checkpoint: str, root: str, languages: list[str], beam: int, decoding: dict, cache: str, folder: str
    ) -> str:
        from sgcl.nmt.pretrained.loading import import_transformers
        from sgcl.nmt.pretrained.to_transformers import export_transformers_model

        import_transformers(Path(cache))
        search, threads = (beam, Decoding(**decoding)), self._device.threads
        return export_transformers_model(Path(checkpoint), Path(root), languages, *search, threads, Path(folder))

    def load_encoder(self, folder: str, cache: str) -> None:
        from sgcl.nmt.pretrained.sentence_encoder import SentenceEncoder

        self._encoder = SentenceEncoder(Path(folder), Path(cache), self._device)

    def embed(self, sentences: list[str]) -> str:
        """Their vectors in float16, as Base64, which is far quicker to pass on than numbers are."""
        return base64.b64encode(self._encoder.embed(sentences).astype("float16").tobytes()).decode()

    def search(self, sources: list[str]) -> list:
        """The candidates of each source, the best first: their subwords and their mean log-probability."""
        return self._search(sources)

    def _use(self, search: Search, batch_tokens: int) -> None:
        self._search = lambda sources: scored_translations(search, sources, batch_tokens)


def serve(log: Path, device: Device) -> None:
    # Whatever a library prints goes to the log, and so never among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    log_to(log, capture_output=True)
    # Until the first answer: collecting garbage among torch's modules takes a third of the start.
    gc.disable()
    worker = Worker(device)
    for method, arguments in map(json.loads, sys.stdin):
        try:
            answer = {"result": worker.ask(method, **arguments)}
        except (UserError, OSError) as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), file=answers, flush=True)
        gc.enable()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), Device(gpus=int(sys.argv[2]), threads=int(sys.argv[3])))
