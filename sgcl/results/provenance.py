"""What a results folder says about itself: its format, and the settings, inputs and packages of its latest run."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sgcl.config.experiment import Experiment
from sgcl.config.files.kept_values import Setters
from sgcl.migrations.stored import RESULTS_FORMAT, migrated_provenance
from sgcl.results import layout
from sgcl.runtime.atomic import read_json, write_json

_PACKAGES = ("sgcl", "snakemake", "sacrebleu", "sacremoses", "jieba", "subword-nmt", "numpy", "pandas")


def store_provenance(
    folder: Path,
    experiment: Experiment,
    checksums: dict[str, str],
    origins: list[str],
    setters: Setters | None,
    protected: dict[str, str],
) -> None:
    provenance = {
        "format": RESULTS_FORMAT,
        "settings": experiment.model_dump(mode="json"),
        "setters": setters and setters._asdict(),
        "held_out_test_pairs": experiment.data.held_out_test_pairs,
        "protected_sets": protected,
        "input_sha256": checksums,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
        "experiment_file": origins,
    }
    write_json(folder / layout.PROVENANCE, provenance)


def stored_provenance(folder: Path) -> dict[str, Any]:
    """Empty before the first run."""
    path = folder / layout.PROVENANCE
    if not path.exists():
        return {}
    return migrated_provenance(folder, read_json(path, "Delete it, and the next run writes it again."))
