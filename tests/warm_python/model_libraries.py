"""What the server imports in the model environment. sgcl's own model code waits, since it changes fairseq."""

import importlib
import os
import sys
from pathlib import Path

import sgcl

for name in (
    *("fairseq", "ctranslate2", "sacrebleu", "sacremoses", "tensorboardX"),
    *("sgcl.steps.job", "sgcl.config.experiment", "sgcl.results.models", "sgcl.metrics.scorer"),
    *("sgcl.auto.choice", "sgcl.results.sweeps", "sgcl.results.auto_choices"),
):
    importlib.import_module(name)


def before_call(_):
    """The caller may have another copy of sgcl."""
    if not Path(os.environ["PYTHONPATH"], "sgcl").samefile(sgcl.__path__[0]):
        for name in [name for name in sys.modules if name.partition(".")[0] == "sgcl"]:
            del sys.modules[name]
