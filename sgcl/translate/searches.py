"""The three kinds of model, each as a search that `LineTranslator` can use."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from sgcl.config.decoding import Decoding, Processor
from sgcl.config.evaluation import Evaluation
from sgcl.nmt.decoding import ct2_engine
from sgcl.nmt.decoding.worker import Worker
from sgcl.nmt.devices import Device
from sgcl.translate.lines import Search
from sgcl.translate.text_files import TextFiles

if TYPE_CHECKING:
    from sgcl.config.decoder_parts import DecoderParts, Tuning
    from sgcl.runtime.model_process import ModelProcess


class Engine(Protocol):
    """A `Worker` in this process, or a `ModelProcess`."""

    gpus: int

    def ask(self, method: str, **arguments: Any) -> Any: ...


def processor_of(engine: Engine) -> Processor:
    return Device(engine.gpus, 1).processor


def nearest_engine(process: "ModelProcess", needs_fairseq: bool = False) -> AbstractContextManager[Engine]:
    """Only fairseq and GPUs need the model environment."""
    return process if needs_fairseq or process.gpus else nullcontext(Worker(Device(0, process.threads)))


class Model(NamedTuple):
    """One whose files have been checked."""

    text: TextFiles
    load: Callable[[Engine], Search]
    needs_fairseq: bool = True


class Checkpoints(NamedTuple):
    """Those of one model that decode together."""

    files: list[Path]
    beam: int
    needs_fairseq: bool = False

    @classmethod
    def of(cls, weights: Path, evaluation: Evaluation) -> "Checkpoints":
        # An exported folder does without this import.
        from sgcl.results.models import weights_by

        weights = weights_by(evaluation.metric, weights)
        files = sorted(weights.glob("best-*.pt"))
        if len(files) > 1 and evaluation.checkpoints == "average":
            files = [weights / "average.pt"]
        return cls(files, evaluation.beam, len(files) > 1 or evaluation.engine == "fairseq")

    def search(self, decoding: Decoding, engine: Engine) -> Search:
        if self.needs_fairseq:
            return _loaded(engine, "load_checkpoints", decoding, checkpoints=self.files, beam=self.beam)
        with TemporaryDirectory(prefix="sgcl-") as folder:
            ct2_engine.convert(self.files[0], Path(folder), decoding)
            return converted_search(Path(folder), self.beam, decoding, engine)


def converted_search(folder: Path, beam: int, decoding: Decoding, engine: Engine) -> Search:
    """The folder's weights hold the biases already."""
    return _loaded(engine, "load_converted", decoding, folder=folder, beam=beam)


def _loaded(engine: Engine, method: str, decoding: Decoding, **arguments: Any) -> Search:
    engine.ask(method, decoding=decoding.model_dump(), **arguments)
    return lambda sources, _: engine.ask("search", sources=sources)


def tuned_search(parts: "DecoderParts", tuning: "Tuning", engine: Engine) -> Search:
    # It brings in numba, which no other system needs.
    from sgcl.mert.neural_decoder import NeuralDecoder

    return NeuralDecoder(parts, tuning.searches, engine).search_under(tuning.weights)
