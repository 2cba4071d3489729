"""The three kinds of model, each as a search that `LineTranslator` can use."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from sgcl.translate.lines import Search
from sgcl.translate.text_files import TextFiles

if TYPE_CHECKING:
    from sgcl.config.decoder_parts import DecoderParts


class Engine(Protocol):
    """A `Worker` in this process, or a `ModelProcess`."""

    def ask(self, method: str, **arguments: Any) -> Any: ...


class Model(NamedTuple):
    """One whose files have been checked."""

    text: TextFiles
    load: Callable[[Engine], Search]
    needs_fairseq: bool = True


def checkpoint_search(weights: Path, pattern: str, beam: int, engine: Engine) -> Search:
    # An untouched start has a single checkpoint.
    engine.ask("load_checkpoints", checkpoints=sorted(weights.glob(pattern)) or [weights / "best-1.pt"], beam=beam)
    return lambda sources, _: engine.ask("search", sources=sources)


def converted_search(folder: Path, beam: int, engine: Engine) -> Search:
    engine.ask("load_converted", folder=folder, beam=beam)
    return lambda sources, _: engine.ask("search", sources=sources)


def tuned_search(parts: "DecoderParts", weights: dict[str, float], engine: Engine) -> Search:
    # It brings in numba, which no other system needs.
    from sgcl.mert.neural_decoder import NeuralDecoder

    return NeuralDecoder(parts, engine).search_under([weights[label] for label in parts.labels])
