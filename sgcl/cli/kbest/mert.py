"""`sgcl mert`: tune the weights of k-best lists, alone or around a decoder."""

import gc
import json
import logging
import math
import statistics
import time
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from sgcl.cli.kbest.decoder_command import DecoderCommand
from sgcl.cli.kbest.list_options import check_list_options, lists_from
from sgcl.corpus.reading.scored_lines import read_test_set
from sgcl.errors import UserError
from sgcl.mert import Options, read_weights, tune, tune_with_decoder, write_weights
from sgcl.mert.kbest.fields import finite, read_columns
from sgcl.mert.kbest.weight_files import check_writable
from sgcl.runtime.ownership import own_outputs
from sgcl.runtime.parallel import available_cores

log = logging.getLogger(__name__)
# More would mostly wait for the lists to be read.
_MOST_THREADS = 8


class ReferenceFiles:
    """Those of `--ref`. An empty line at their end counts as a reference only if the lists have a sentence for it."""

    def __init__(self, paths: list[Path], encoding: str) -> None:
        self._lines = [(path, read_test_set(path, encoding)) for path in paths]
        last_texts = [max((n for n, line in enumerate(lines, 1) if line), default=0) for _, lines in self._lines]
        shortest, lines = min(self._lines, key=lambda file: len(file[1]))
        if not lines:
            raise UserError(f"{shortest} is empty")
        if len(lines) < (least := max(last_texts)):
            raise UserError(f"{shortest} has {len(lines):,} lines, but {paths[last_texts.index(least)]} has {least:,}")
        self.sentence_counts = range(least, len(lines) + 1)
        """The numbers of sentences that fit these files."""

    def first(self, count: int) -> list[tuple[str, ...]]:
        for path, lines in self._lines:
            if "" in lines[:count]:
                log.warning(f"{path}, line {lines.index('') + 1}: an empty line counts as a sentence's reference")
        return list(zip(*(lines[:count] for _, lines in self._lines), strict=True))


def main(arguments: Namespace) -> int:
    _check_combination(arguments)
    check_list_options(arguments)
    _check_output(arguments)
    options = _options(arguments)
    started = time.perf_counter()
    files = ReferenceFiles(arguments.ref, arguments.encoding) if arguments.ref else None
    with own_outputs(arguments.out):
        if arguments.decoder:
            assert files
            report, seconds = _tune_around_decoder(arguments, files, options)
        else:
            report, seconds = _tune_on_lists(arguments, files, options)
    report["seconds"] = {"read": time.perf_counter() - started - sum(seconds.values()), **seconds}
    print(json.dumps(report, indent=2) if arguments.json else _in_words(report, arguments))
    # Python would spend a twentieth of the time at its exit, looking for garbage among numba's modules.
    gc.freeze()
    return 0


def _tune_on_lists(arguments: Namespace, files: ReferenceFiles | None, options: Options) -> tuple[dict, dict]:
    lists, added = lists_from(arguments.nbest, arguments, files.sentence_counts if files else None, arguments.init)
    references = files.first(lists.sentence_count) if files else None
    start = read_weights(arguments.init, lists.labels, added) if arguments.init else None
    sign, scores = -1 if arguments.lower_is_better else 1, None
    if arguments.scores:
        rows = read_columns(arguments.scores, len(lists.texts), arguments.encoding, width=1)
        scores = [sign * score for [score] in rows]
    tuned = tune(lists, references, start, options, scores)
    write_weights(arguments.out, lists.labels, tuned.weights)
    report = {
        "bleu_before": tuned.bleu_before,
        "bleu_after": tuned.bleu_after,
        "metric": "scores" if scores else options.metric,
        "score_before": sign * tuned.score_before,
        "score_after": sign * tuned.score_after,
        "score_by_start": [sign * score for score in tuned.score_by_start],
        "features": lists.names,
        "weights": tuned.weights.tolist(),
        "bleu_cross_validated": tuned.bleu_cross_validated,
        "score_cross_validated": tuned.score_cross_validated and sign * tuned.score_cross_validated,
    }
    return report, {"optimise": tuned.seconds_optimising}


def _tune_around_decoder(arguments: Namespace, files: ReferenceFiles, options: Options) -> tuple[dict, dict]:
    decoder = DecoderCommand(arguments, files.sentence_counts)
    references = files.first(decoder.sentence_count)
    looped = tune_with_decoder(decoder, references, decoder.start, options, arguments.rounds, decoder.added_labels)
    first, best, lists = looped.rounds[0], looped.best, looped.pool.lists
    write_weights(arguments.out, lists.labels, best.weights)
    decoder.clean_up()
    report = {
        "bleu_before": first.bleu,
        "bleu_after": best.bleu,
        "metric": options.metric,
        "score_before": first.reached,
        "score_after": best.reached,
        "score_by_start": best.score_by_start,
        "features": lists.names,
        "weights": best.weights.tolist(),
        "best_round": best.number,
        "ended_by": looped.ended_by,
        "rounds": [{**round_.summary(), "weights": round_.weights.tolist()} for round_ in looped.rounds],
        "bleu_cross_validated": looped.bleu_cross_validated,
        "score_cross_validated": looped.score_cross_validated,
    }
    return report, {"optimise": looped.seconds_optimising, "decode": decoder.seconds}


def _check_combination(arguments: Namespace) -> None:
    if bool(arguments.nbest) == bool(arguments.decoder):
        raise UserError("give either --nbest or --decoder")
    if not (arguments.ref or arguments.scores):
        raise UserError("give --ref, or --scores with a score for each candidate")
    if arguments.lower_is_better and not arguments.scores:
        raise UserError("--lower-is-better goes with --scores")
    if arguments.decoder and (arguments.scores or arguments.feature):
        raise UserError("--scores and --feature belong to fixed lists. Let the decoder write the feature instead.")
    if arguments.rounds < 1:
        raise UserError("--rounds must be at least 1")
    if arguments.decoder and not arguments.init:
        raise UserError("--decoder needs --init, with the weights for its first round")


def _check_output(arguments: Namespace) -> None:
    out = arguments.out
    check_writable(out)
    columns = [Path(assignment.partition("=")[2]).expanduser() for assignment in arguments.feature]
    if out.resolve() in [path.resolve() for path in (*arguments.nbest, *arguments.ref, *arguments.scores, *columns)]:
        raise UserError(f"--out {out}: this is one of the inputs")


def _options(arguments: Namespace) -> Options:
    fixed, bounds = {}, {}
    for assignment in arguments.fix:
        name, _, value = assignment.partition("=")
        fixed[name] = finite(value, f"--fix {name}") if value else None
    for assignment in arguments.bound:
        name, _, ends = assignment.partition("=")
        if ends.count(":") != 1:
            raise UserError(f"--bound {assignment}: write NAME=LOW:HIGH. Either end may be left out, as in lm=0:")
        low, high = (
            open_end if end in ("", str(open_end)) else finite(end, f"--bound {name}")
            for end, open_end in zip(ends.split(":"), (-math.inf, math.inf), strict=True)
        )
        bounds[name] = low, high
    given: dict[str, Any] = vars(arguments) | {"language": arguments.lang, "fixed": fixed, "bounds": bounds}
    if arguments.threads is None:
        given["threads"] = min(_MOST_THREADS, available_cores())
    return Options(**{field.name: given[field.name] for field in fields(Options)})


def _in_words(report: dict[str, Any], arguments: Namespace) -> str:
    lines = []
    if report["bleu_after"] is not None:
        lines.append(f"BLEU: {report['bleu_before']:.2f} -> {report['bleu_after']:.2f}")
    if report["metric"] != "bleu":
        lines.append(f"{report['metric']}: {report['score_before']:.4f} -> {report['score_after']:.4f}")
    if report["score_cross_validated"] is not None:
        scores = [f"BLEU {report['bleu_cross_validated']:.2f}"] if report["bleu_after"] is not None else []
        scores += [f"{report['metric']} {report['score_cross_validated']:.4f}"] * (report["metric"] != "bleu")
        lines.append(f"Cross-validated, on sentences that the weights have not seen: {', '.join(scores)}.")
    if "rounds" in report:
        lines.append(f"The best of {len(report['rounds'])} rounds was round {report['best_round']}.")
    if len(ends := report["score_by_start"]) > 1:
        digits = 2 if report["metric"] == "bleu" else 4
        low, high, median = (f"{pick(ends):.{digits}f}" for pick in (min, max, statistics.median))
        lines.append(f"{len(ends)} {'bags' if arguments.bags else 'starts'} reached {low} to {high}, median {median}.")
    return "\n".join([*lines, f"Weights: {arguments.out}"])
