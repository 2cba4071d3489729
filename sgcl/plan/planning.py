"""From experiment files, or from a results folder, to a plan. It makes every check that needs no job."""

import json
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from sgcl import bundle
from sgcl.config.data import HELD_OUT
from sgcl.config.experiment import Experiment
from sgcl.config.files.kept_values import ABSENT, KEPT, USER, Setters, kept_values, setters_of, typed_by
from sgcl.config.files.layers import combine
from sgcl.config.files.loading import load_experiment, with_overrides
from sgcl.config.fine_tuning import check_frozen_layers
from sgcl.config.start import belongs_to
from sgcl.errors import UserError
from sgcl.plan.plan import Plan, latest_plan
from sgcl.plan.pretrained_settings import adopted_settings, fitting_defaults, refuse_overriding
from sgcl.results import layout
from sgcl.results.provenance import stored_provenance
from sgcl.results.records import Records
from sgcl.runtime import trust
from sgcl.runtime.checksums import checksum, json_digest

log = logging.getLogger(__name__)


def make_plan(files: list[Path], overrides: list[tuple[str, Any]]) -> Plan:
    """Without files, the overrides are the whole experiment, as in the config of a Snakemake module."""
    experiment, file = load_experiment(files, overrides), Path(files[-1] if files else "Snakefile").absolute()
    folder = Path(experiment.results) / experiment.name
    if "results" not in dict(overrides):
        _refuse_second_start(folder, beside_file=file.parent / "results" / experiment.name)
    provenance = stored_provenance(folder)
    earlier = provenance.get("held_out_test_pairs")
    if earlier and experiment.data.test and experiment.data.hold_out.test is None:
        # Giving these pairs back would change the training corpus.
        log.info(f"The test set '{HELD_OUT}' stays, so that nothing is retrained. `data.hold_out.test: 0` ends it.")
        experiment = load_experiment(files, overrides := [*overrides, ("data.hold_out.test", earlier)])
    latest, adopted = latest_plan(folder) if provenance else None, []
    if fitting := fitting_defaults(experiment, files, overrides):
        experiment = load_experiment(files, [*overrides, *fitting])
    if experiment.pretrained_places:
        experiment = load_experiment(files, [*overrides, *fitting, *(adopted := adopted_settings(experiment, latest))])
        check_frozen_layers(experiment)
    setters = setters_of(experiment, files, overrides, [key for key, _ in adopted])
    _check_against_libraries(experiment)
    is_preset = file in bundle.presets().values()
    origins = [file.stem] if is_preset else [str(file), os.path.relpath(file, folder)]
    plan = Plan(experiment=experiment, checksums=_checksums(experiment, {}), origins=origins, setters=setters)
    if latest:
        _refuse_takeover(plan, latest)
        load = partial(load_experiment, files, [*overrides, *fitting, *adopted])
        plan.experiment = _with_kept_values(experiment, setters, latest, load)
        # The plan was given a copy, which does not tell the kept values.
        plan.setters = setters
    else:
        _refuse_foreign_folder(folder)
        _name_folders_with_this_corpus(plan)
    return _with_protected_sets(plan, latest)


def plan_of_folder(folder: Path, overrides: list[tuple[str, Any]]) -> Plan:
    """That of the folder's latest run. The user's files count as they are now or, if they are gone, as they were."""
    latest = latest_plan(folder)
    refuse_overriding(latest.experiment, [key for key, _ in overrides])
    trust.note_as_named(folder, asked := combine([], overrides))
    undone = trust.distrusted(folder, latest.experiment.model_dump(), asked)
    experiment = with_overrides(latest.experiment, [*undone, *overrides])
    if adopted := adopted_settings(experiment, latest, is_stored=True):
        experiment = with_overrides(experiment, adopted)
    check_frozen_layers(experiment)
    if missing := [path for _, path in experiment.local_files if not (path.is_file() or str(path) in latest.checksums)]:
        raise UserError(f"there is no file {missing[0]}")
    if latest.setters:
        latest.setters.set_by.update(dict.fromkeys(typed_by(overrides, experiment.all_values()), USER))
    plan = latest.model_copy(update={"experiment": experiment, "checksums": _checksums(experiment, latest.checksums)})
    return _with_protected_sets(plan, latest)


def _with_protected_sets(plan: Plan, latest: Plan | None) -> Plan:
    protected = now = plan.digests_of_sets
    has_trained = any((plan.folder / part).exists() for part in (layout.CHECKPOINTS, layout.MODELS))
    if latest and has_trained and not (_asks_for_new_models(plan, latest) or _was_refused(latest)):
        protected = latest.protected
    # An edited set keeps its entry under `keep_overlap`, since the models were trained without its earlier sentences.
    released = [name for name in plan.experiment.cleaning.keep_overlap if now.get(name) == protected.get(name)]
    return plan.model_copy(update={"protected": {name: one for name, one in protected.items() if name not in released}})


def _asks_for_new_models(plan: Plan, latest: Plan) -> bool:
    cleaning, now = plan.experiment.cleaning, plan.digests_of_sets
    deciding = {"valid", *cleaning.drop_overlap} - set(cleaning.keep_overlap)
    return (
        _training_corpus(plan) != _training_corpus(latest)
        or cleaning.leaks > latest.experiment.cleaning.leaks
        or any(now.get(name) != latest.protected.get(name) for name in deciding)
    )


def _was_refused(latest: Plan) -> bool:
    """Whether cleaning never got through this corpus with these sets. No model rests on them, so they may be mended."""
    if not latest.experiment.cleaning.leaks:
        return False
    records = Records(latest.folder, latest.experiment.machine.cache_folder)
    paths = layout.PROTECTED, layout.corpus("train")
    present = {path: records.digest(path, files) for path in paths if (files := records.files(path))}
    cleanings = records.of("clean")
    return bool(cleanings) and not any(present.items() <= one.inputs.items() for one in cleanings)


def _with_kept_values(
    experiment: Experiment, setters: Setters, latest: Plan, load: Callable[..., Experiment]
) -> Experiment:
    """Also notes the kept values in `setters`."""
    kept = list(kept_values(latest.experiment.all_values(), latest.setters, experiment.all_values(), setters))
    if not kept:
        return experiment
    names = [".".join(map(str, keys)) for keys, *_ in kept]
    setters.set_by.update(dict.fromkeys(names, KEPT))
    listed = ", ".join(
        f"`{name}: {_shown(old)}` (now {_shown(new)})" for name, (_, old, new) in zip(names, kept, strict=True)
    )
    notice = (
        f"{latest.folder} keeps the values that it was made with: {listed}. "
        "To take a new value, write it into the experiment's file. What rests on it, models too, is then remade."
    )
    try:
        experiment = load([(keys, old) for keys, old, _ in kept])
    except UserError as error:
        raise UserError(f"{error}\n{notice}") from error
    log.info(notice)
    return experiment


def _shown(value: Any) -> str:
    return json.dumps(None if value is ABSENT else value, ensure_ascii=False)


def _checksums(experiment: Experiment, known: dict[str, str]) -> dict[str, str]:
    files, cache = sorted({path for _, path in experiment.local_files}), experiment.machine.cache_folder
    gone = [Path(place) for place in experiment.outside_models if not Path(place).exists()]
    # Nothing else tells which files such a model had.
    of_gone = {file: value for file, value in known.items() if any(belongs_to(file, place) for place in gone)}
    checksums = {str(file): checksum(file, cache) if file.is_file() else known[str(file)] for file in files}
    # A corpus's folder or wildcard gets a checksum of its own, from the names and the contents of its files.
    contents: dict[str, set[tuple[str, str]]] = {}
    for corpus in experiment.data.corpora.values():
        for place in corpus.locations:
            if (found := corpus.files_at(place)) != [place]:
                contents.setdefault(place, set()).update((os.path.relpath(one, place), checksums[one]) for one in found)
    return of_gone | checksums | {place: json_digest(sorted(content)) for place, content in contents.items()}


def _training_corpus(plan: Plan) -> Any:
    return plan.content("train") if plan.experiment.data.train else plan.experiment.data.synthetic


def _refuse_takeover(plan: Plan, latest: Plan) -> None:
    """Two files of one name share a results folder. An edited, moved or copied file is still the same experiment."""
    if set(plan.origins) & set(latest.origins) or _training_corpus(plan) == _training_corpus(latest):
        return
    for origin in latest.origins:
        if origin in bundle.presets() or (plan.folder / origin).is_file():
            shown = f"the preset {origin}" if origin in bundle.presets() else (plan.folder / origin).resolve()
            raise UserError(
                f"{plan.folder} holds the results of {shown}, which has another training corpus. "
                "Give this experiment another `name`, or another folder with --results."
            )


def _refuse_foreign_folder(folder: Path) -> None:
    """Jobs replace files of many names, so a first run needs a folder of its own."""
    # Its records tell a results folder that has lost its provenance.
    if any((folder / layout.RECORDS).rglob("*.json")) and (folder / "logs").is_dir():
        return
    # A dry or refused run leaves hidden entries, and these two.
    if found := sorted(path for path in folder.glob("[!.]*") if path.name not in ("logs", "fetched")):
        raise UserError(
            f"{folder} is no results folder, and a run could replace what it holds, such as {found[0].name}. "
            "Give this experiment another `name`, or another folder with --results."
        )


def _name_folders_with_this_corpus(plan: Plan) -> None:
    """The experiment's file may have been renamed, and its results then lie under the old name."""
    for provenance in sorted(plan.folder.parent.glob(f"*/{layout.PROVENANCE}")):
        # A damaged neighbour is no reason to stop.
        with suppress(UserError, OSError, KeyError, ValueError):
            other = latest_plan(provenance.parent)
            file_is_gone = len(other.origins) == 2 and not any((other.folder / one).is_file() for one in other.origins)
            same_corpus = _training_corpus(other) == _training_corpus(plan)
            if other.settings_by_content == plan.settings_by_content or (same_corpus and file_is_gone):
                log.warning(
                    f"{plan.folder} is new, but {other.folder} holds results for this corpus. To go on with them, "
                    f"rename that folder, or write `name: {other.folder.name}` into the experiment."
                )


def _refuse_second_start(folder: Path, beside_file: Path) -> None:
    """The default results folder follows the current one, and a run from elsewhere would train everything again."""
    if folder.parent == Path.cwd() / "results" and not stored_provenance(folder) and stored_provenance(beside_file):
        raise UserError(
            f"this experiment has results in {beside_file.parent}. To go on with them, run it from that folder's "
            "parent or name them with --results. To start anew here, give `--results results`."
        )


def _check_against_libraries(experiment: Experiment) -> None:
    """The imports are slow, so each waits for a setting that needs it."""
    data = experiment.data
    for key, corpus in data.corpora.items():
        if corpus.sacrebleu:
            from sgcl.corpus.sacrebleu_sets import check_set

            try:
                check_set(corpus.sacrebleu, data.source, data.target)
            except UserError as error:
                raise UserError(f"data.{key}.sacrebleu: {error}") from error
    if experiment.cleaning.min_script_share:
        from sgcl.corpus.cleaning.language_checks import script_share

        for language in (data.source, data.target):
            script_share(language)
