"""`sgcl export`: a self-contained model folder, or the curriculum for other toolkits."""

import shlex
from argparse import Namespace
from itertools import compress
from pathlib import Path

from tabulate import tabulate

from sgcl.cli.experiments.options import overrides_from
from sgcl.config.section import plainly_spelt
from sgcl.errors import UserError
from sgcl.export.combination import export_combination
from sgcl.export.curriculum_files import RankedCorpus, write_sides
from sgcl.export.model import export_model
from sgcl.export.opustrainer import CONFIG, write_opustrainer
from sgcl.export.training_data import TrainingData
from sgcl.export.transformers_folder import export_for_transformers
from sgcl.results.layout import AUDIT_PAGE, EXPORTS, VANILLA, VERDICTS, Run, ranking_of
from sgcl.runtime.model_process import ModelProcess
from sgcl.runtime.ownership import own_outputs
from sgcl.runtime.tables import read_table
from sgcl.translate.exported_combination import MEMORY
from sgcl.translate.exported_model import COMBINATION, Score
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.place import Place, place_of
from sgcl.translate.searches import nearest_engine


def main(arguments: Namespace) -> int:
    if arguments.drop is not None and arguments.format != "filtered":
        raise UserError("--drop needs `--format filtered`")
    place = place_of(arguments.experiment, overrides_from(arguments))
    if place.is_model:
        raise UserError(f"{place.folder} is a single model already. Name the experiment.")
    if arguments.format == "cleaned" and not (place.folder / VERDICTS).exists():
        raise UserError(f"{place.folder} holds no audit. Run: sgcl audit {shlex.quote(arguments.experiment)}")
    if export := {"model": _model, "transformers": _transformers}.get(arguments.format):
        print(export(*_chosen(place, arguments), place, arguments))
    else:
        # Pairs must follow from the experiment and its files as they are now.
        run = FinishedRun(place.folder, place.machine.cache_folder, place.plan())
        print({"cleaned": _cleaned, "opustrainer": _opustrainer}.get(arguments.format, _curriculum)(run, arguments))
    return 0


def _model(run: FinishedRun, which: Run, place: Place, arguments: Namespace) -> str:
    evaluation = place.evaluation(run.experiment.evaluation)
    target = _target(arguments.out, run, f"{which.system}-seed-{which.seed}")
    with own_outputs(target), nearest_engine(ModelProcess.here(place.machine), which.system == "mert") as engine:
        if which.system == "mert":
            card = export_combination(run, which, engine, target)
            said = f"Exported {which}, with all its models. At beam {card.beam} this folder scores:"
            outcome = [said, _table(card.scores)]
            if (target / COMBINATION / MEMORY).exists():
                outcome.append("Its translation memory holds your training pairs. Share it only where they may go.")
        else:
            card = export_model(run, which, evaluation, engine, target)
            outcome = _outcome(which, card.checkpoint, card.beam, card.scores)
    return "\n\n".join([*outcome, f"Use it with: sgcl translate {shlex.quote(str(target))}"])


def _transformers(run: FinishedRun, which: Run, place: Place, arguments: Namespace) -> str:
    evaluation = place.evaluation(run.experiment.evaluation)
    if which.system == "mert":
        raise UserError("`mert` combines several models, and transformers loads one. Export the system `distilled`.")
    target = _target(arguments.out, run, f"{which.system}-seed-{which.seed}-transformers")
    with own_outputs(target):
        chosen, scores = export_for_transformers(run, which, evaluation, place.machine, target)
    use = f"transformers loads {target}, as its README.md shows."
    return "\n\n".join([*_outcome(which, chosen.checkpoint.name, chosen.beam, scores), use])


def _chosen(place: Place, arguments: Namespace) -> tuple[FinishedRun, Run]:
    run, which = place.chosen(arguments.system, arguments.seed)
    if run.experiment.is_untouched((which := run.without_fallback(which)).system):
        raise UserError("`pretrained` is the model that you started from, unchanged. Export a trained system.")
    return run, which


def _outcome(which: Run, checkpoint: str, beam: int, scores: dict[str, Score]) -> list[str]:
    weights = "the average of its best checkpoints" if checkpoint == "average.pt" else "its best checkpoint"
    caveat = "These are its own scores, which may differ from the system's in summary.tsv."
    return [f"Exported {which}, as {weights}. At beam {beam} this folder scores:", _table(scores), caveat]


def _table(scores: dict[str, Score]) -> str:
    cells = [[name, f"{score.bleu:.2f}", f"{score.chrf:.2f}"] for name, score in scores.items()]
    return tabulate(cells, ["set", "BLEU", "chrF"], disable_numparse=True, colalign=["left", "right", "right"])


def _curriculum(run: FinishedRun, arguments: Namespace) -> str:
    experiment = run.experiment
    seed = experiment.seeds[0] if arguments.seed is None else arguments.seed
    ranking = run.ranking(arguments.system, seed)
    ranked = RankedCorpus(run.folder, ranking, (experiment.data.source, experiment.data.target))
    name, _ = ranking_of(ranking)
    stem = f"{name}-seed-{seed}"
    if arguments.format == "tsv":
        with own_outputs(target := _target(arguments.out, run, f"{stem}.tsv", is_folder=False)):
            count = ranked.write_tsv(target)
    elif arguments.format == "subsets":
        with own_outputs(target := _target(arguments.out, run, f"{stem}-subsets")):
            count = ranked.write_subsets(target)
    else:
        share = run.share_dropped(arguments.system) if arguments.drop is None else arguments.drop
        target = _target(arguments.out, run, f"{stem}-without-{100 * share:g}-percent")
        trusted = TrainingData(run).trusted if run.plan.trusted_lines else None
        with own_outputs(target):
            count = ranked.write_filtered(share, seed, target, trusted)
    return f"Wrote {count:,} pairs of the ranking '{name}', seed {seed}, to {target}"


def _cleaned(run: FinishedRun, arguments: Namespace) -> str:
    if arguments.system or arguments.seed is not None:
        raise UserError("`--format cleaned` is the same for every system and seed, so it takes neither")
    run.require_fresh("cleaning.tsv")
    data, given = run.experiment.data, TrainingData(run)
    keep, target = given.kept_by_audit(), _target(arguments.out, run, "cleaned")
    if not keep.any():
        raise UserError(f"the audit keeps none of the training pairs. See {run.folder / AUDIT_PAGE}.")
    with own_outputs(target):
        pairs = (("train", pair) for pair in compress(given.pairs(), keep))
        count = write_sides(pairs, (data.source, data.target), target)
    read, *rules, _ = read_table(run.folder / "cleaning.tsv")
    dropped = {rule["step"]: int(rule["pairs"]) for rule in rules}
    in_sets = sum(dropped.pop(rule, 0) for rule in ("held_out", "shares_held_out", "overlap"))
    reasons = {
        "are in a validation or test set, or share a sentence with one": in_sets,
        "break a cleaning rule, as cleaning.tsv shows": sum(dropped.values()),
        "are dropped by the audit": len(keep) - count,
    }
    lines = (f"  {pairs:,} {reason}" for reason, pairs in reasons.items() if pairs)
    return "\n".join([f"Wrote {count:,} of the corpus's {int(read['pairs']):,} pairs to {target}", *lines])


def _opustrainer(run: FinishedRun, arguments: Namespace) -> str:
    experiment = run.experiment
    system = plainly_spelt(arguments.system) or next(iter(experiment.curricula), VANILLA)
    which = Run(system, experiment.seeds[0] if arguments.seed is None else arguments.seed)
    given, stages = TrainingData(run).in_stages(which)
    target = _target(arguments.out, run, f"{which.system}-seed-{which.seed}-opustrainer")
    with own_outputs(target):
        batch = write_opustrainer(given, stages, experiment.data, which.seed, target)
    command = f"opustrainer-train --config {shlex.quote(str(target / CONFIG))} --batch-size {batch} YOUR_TRAINER"
    return f"Wrote the {len(stages)} stage(s) of {which}, to {target}\nUse them with: {command}"


def _target(asked: Path | None, run: FinishedRun, name: str, is_folder: bool = True) -> Path:
    """Where the export goes. It may replace an earlier one under exports/, but never a path that the user names."""
    if asked is None:
        return run.folder / EXPORTS / name
    target = asked.resolve()
    if str(asked) == "-" or asked.is_char_device() or asked.is_fifo() or target == Path.cwd():
        raise UserError(f"--out {asked}: give the name of a new file or folder")
    if asked.suffix.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip", ".tgz"):
        raise UserError(f"--out {asked}: exports are not compressed. Leave out '{asked.suffix}'.")
    is_empty_folder = target.is_dir() and not any(target.iterdir())
    if target.exists() and not (is_folder and is_empty_folder):
        raise UserError(f"--out {asked}: exists already. Remove it, or give a new name.")
    return target
