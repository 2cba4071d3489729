"""What a results folder says about itself: its format, and the settings, inputs and packages of its latest run."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.runtime.atomic import write_json

FORMAT = 1
FILE = "provenance.json"
_PACKAGES = ("sgcl", "snakemake", "sacrebleu", "sacremoses", "jieba", "subword-nmt", "numpy", "pandas")


def store_provenance(plan: Plan) -> None:
    record = {
        "format": FORMAT,
        "settings": plan.experiment.model_dump(mode="json"),
        "held_out_test_pairs": plan.experiment.data.held_out_test_pairs,
        "input_sha256": plan.checksums,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
    }
    write_json(plan.folder / FILE, record)


def stored_provenance(folder: Path) -> dict[str, Any]:
    """Empty before the first run."""
    path = folder / FILE
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Delete it, and the next run writes it again.") from error
    if record["format"] > FORMAT:
        raise UserError(f"{folder} has format {record['format']}, and this sgcl reads up to {FORMAT}. Upgrade sgcl.")
    return record
