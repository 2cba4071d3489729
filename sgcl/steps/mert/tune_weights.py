"""MERT's outer loop on the validation set, starting from the best single system."""

import json
import logging
import math
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.machine import Machine
from sgcl.config.mert import COUNTS, label_of
from sgcl.corpus.pairs import read_pairs, read_rows
from sgcl.corpus.text_form import TextForm
from sgcl.corpus.tokenization.text_revisions import revision
from sgcl.mert import Lists, Options, read_lists, tune_with_decoder
from sgcl.mert.kbest.list_files import write_lists
from sgcl.mert.kbest.weight_files import weight_lines
from sgcl.mert.neural_decoder import NeuralDecoder, Scored
from sgcl.mert.outer_loop import Looped, decoded_once
from sgcl.mert.search.line_search import along_each_axis
from sgcl.metrics.scorer import Scorer
from sgcl.migrations.stored import as_released
from sgcl.runtime.atomic import write_json, write_lines
from sgcl.runtime.checksums import digest, file_blocks, json_digest
from sgcl.runtime.model_process import ModelProcess
from sgcl.runtime.tables import write_table
from sgcl.translate.sets import translated_set

log = logging.getLogger(__name__)


def main(
    corpus: Path,
    subwords: Path,
    systems: list[str],
    translations: list[Path],
    parts: DecoderParts,
    seed: int,
    checkpoint_root: Path,
    machine: Machine,
    gpus: int,
    threads: int,
    outcome: Path,
    output: Path,
    text_form: TextForm | None = None,
    codes: Path | None = None,
) -> None:
    """The tables and lists go beside `outcome`. `output` takes the translations of the validation set."""
    references = [pair.references for pair in read_pairs(corpus)]
    scorer = Scorer(parts.language, parts.text.lowercase)
    by_system = {system: list(read_rows(path)) for system, path in zip(systems, translations, strict=True)}
    singles = {system: scorer.bleu(lines, references) for system, lines in by_system.items()}
    first = max(parts.settings.forward_systems(systems), key=singles.__getitem__)
    steering = [feature.label for feature in parts.features if feature.steers]
    rescoring = [label for label in parts.labels if label not in steering]
    start, options = ensemble_weights(parts.labels, [first]), _options(parts, seed, threads)
    with ModelProcess(machine, gpus, threads, is_quiet=False) as process:
        decoder = NeuralDecoder(parts, process)
        folder = checkpoint_root / _identity(parts, [corpus, subwords])
        decode = _round_by_round(partial(decoder.decode, subwords, corpus), parts.labels, folder)
        looped = tune_with_decoder(decode, references, start, options, parts.settings.rounds, rescoring)
        # The loop tunes on whole lines. The result must compete as the single systems were translated.
        lines = looped.best.translations
        if text_form and codes:
            search = decoder.search_under(looped.best.weights)
            lines = translated_set(corpus, subwords, text_form, codes, parts.weights, search)
    bleu = scorer.bleu(lines, references)
    best = max(singles, key=singles.__getitem__)
    unseen = "" if looped.bleu_cross_validated is None else f", cross-validated {looped.bleu_cross_validated:.2f}"
    log.info("validation BLEU: %s %.2f, tuned %.2f%s", best, singles[best], bleu, unseen)
    # The decoder has averaged checkpoints, so the system as it is evaluated may still be ahead.
    falls_back = bleu < singles[best]
    if falls_back:
        log.warning(f"no weights beat '{best}' on validation, so `mert` repeats that system's translations")
    write_lines(output, by_system[best] if falls_back else lines)
    _write_rounds(outcome.parent, looped)
    tuned = {
        "format": 1,
        "weights": dict(zip(parts.labels, looped.best.weights.tolist(), strict=True)),
        "best_round": looped.best.number,
        "ended_by": looped.ended_by,
        "best_single_system": best,
        "bleu_of_best_single_system": singles[best],
        "bleu_before": looped.rounds[0].bleu,
        "bleu_after": looped.best.bleu,
        "bleu_by_start": looped.best.score_by_start,
        "falls_back": falls_back,
        "bleu_cross_validated": looped.bleu_cross_validated,
    }
    write_json(outcome, tuned)


def _round_by_round(
    decode: Callable[[np.ndarray, Scored], Lists], labels: list[str], folder: Path
) -> Callable[[np.ndarray, int], Lists]:
    """Each round stores the candidates that it scored first. Scores depend on their batch in the last digits, so a
    resumed loop needs these to end with the same weights."""
    known: Scored = {}

    def decode_round(weights: np.ndarray, number: int) -> Lists:
        scored, earlier = folder / f"scored-{number}.jsonl", len(known)

        def write(_: Path, path: Path) -> None:
            write_lists(path, lists := decode(weights, known), weights)
            write_lines(scored, map(json.dumps, islice(known.items(), earlier, None)))
            log.info(f"{len(known) - earlier:,} of {len(lists.texts):,} candidates were new")

        path = decoded_once(folder, number, weight_lines(labels, weights), write)
        # The rounds are sound without this file, so it may be missing.
        if len(known) == earlier and scored.exists():
            known.update(((sentence, text), row) for (sentence, text), row in map(json.loads, read_rows(scored)))
        return read_lists(path)

    return decode_round


def ensemble_weights(labels: list[str], systems: list[str]) -> np.ndarray:
    """As fairseq decodes: the total steers the search, and the score per subword picks from the finished beam."""
    weights = {label_of(system): 0.001 for system in systems} | {label_of(system, True): 1.0 for system in systems}
    vector = np.array([weights.get(label, 0.0) for label in labels])
    return vector / vector.sum()


def _options(parts: DecoderParts, seed: int, threads: int) -> Options:
    models = [feature.label for feature in parts.features if feature.steers and feature.name not in COUNTS]
    return Options(
        language=parts.language,
        lowercase=parts.text.lowercase,
        restarts=parts.settings.restarts,
        random_directions=parts.settings.random_directions,
        refinements=parts.settings.refinements,
        bags=parts.settings.bags,
        # A negative weight would make the search seek what its model finds least likely.
        bounds=dict.fromkeys(models, (0.0, math.inf)),
        seed=seed,
        threads=threads,
    )


def _identity(parts: DecoderParts, sets: list[Path]) -> str:
    """All that decides a round's lists, beside its weights."""
    programs = map(Path, parts.settings.own_features.values())
    files = [
        *sets,
        *parts.checkpoints.values(),
        *programs,
        *sorted(parts.lexicon.glob("*.npy") if parts.lexicon else ()),
    ]
    # In this form no new setting renames the folder.
    settings = [parts.settings.candidates, parts.language, as_released("text", parts.text.all_values("revision"))]
    if (rules := min(parts.text.revision, revision(parts.language, parts.text))) > 1:
        settings.append(rules)
    return json_digest([digest(file_blocks(files)), settings])


def _write_rounds(folder: Path, looped: Looped) -> None:
    pool, weights = looped.pool, looped.best.weights
    rows = [one.summary() | dict(zip(pool.lists.names, one.weights.tolist(), strict=True)) for one in looped.rounds]
    write_table(folder / "rounds.tsv", list(rows[0]), rows)
    columns = ["feature", "weight", "bleu"]
    points = (dict(zip(columns, point, strict=True)) for point in along_each_axis(pool, weights))
    write_table(folder / "surface.tsv", columns, points)
    write_lists(folder / "pool.nbest", pool.lists, weights)
