"""From experiment files to a plan, with every check that needs no job."""

import logging
from pathlib import Path
from typing import Any

from sgcl.config.data import HELD_OUT
from sgcl.config.experiment import Experiment
from sgcl.config.loading import load_experiment
from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.plan.provenance import stored_provenance
from sgcl.runtime.checksums import checksum

log = logging.getLogger(__name__)


def make_plan(files: list[Path], overrides: list[tuple[str, Any]]) -> Plan:
    experiment = load_experiment(files, overrides)
    folder = Path(experiment.results) / experiment.name
    if "results" not in dict(overrides):
        _refuse_second_start(folder, beside_file=Path(files[-1]).absolute().parent / "results" / experiment.name)
    earlier = stored_provenance(folder).get("held_out_test_pairs")
    if earlier and experiment.data.test and experiment.data.hold_out.test is None:
        # Giving these pairs back would change the training corpus.
        log.info(f"The test set '{HELD_OUT}' stays, so that nothing is retrained. `data.hold_out.test: 0` ends it.")
        experiment = load_experiment(files, [*overrides, ("data.hold_out.test", earlier)])
    _check_against_libraries(experiment)
    files = sorted({path for _, path in experiment.local_files})
    cache = experiment.machine.cache_folder
    return Plan(experiment=experiment, checksums={str(file): checksum(file, cache) for file in files})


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
        from sgcl.corpus.language_checks import script_share

        for language in (data.source, data.target):
            script_share(language)
