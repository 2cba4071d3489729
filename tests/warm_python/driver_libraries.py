"""What the server imports for `sgcl`, Snakemake and their steps, which then start each other through the client."""

import base64
import importlib.util
import os
import pickle
import pkgutil
import sys
import warnings
from pathlib import Path

from snakemake.cli import get_argument_parser

import sgcl.steps

for name in (
    *("pandas", "scipy.stats", "sacremoses", "sacrebleu", "snakemake.api", "snakemake.executors.local"),
    *("snakemake.executors.dryrun", "sgcl.workflow.hooks", "sgcl.steps.job", "sgcl.cli.main"),
    *("sgcl.cli.experiments.run", "sgcl.cli.models.export"),
):
    importlib.import_module(name)
# This finds Snakemake's plugins.
get_argument_parser()
for module in pkgutil.walk_packages(sgcl.steps.__path__, "sgcl.steps."):
    # Model steps need the other interpreter, or stand-ins that come later.
    if "sgcl.nmt" not in Path(importlib.util.find_spec(module.name).origin).read_text():
        importlib.import_module(module.name)


def before_call(words):
    sys.executable = os.environ["WARM_DRIVER"]
    warnings.filterwarnings("ignore", ".* found in sys.modules", RuntimeWarning)
    if "sgcl.steps.job" in words:
        # The steps' messages join the command's, for tests to look at.
        os.dup2(os.open(os.environ["WARM_OUTPUT"], os.O_WRONLY | os.O_APPEND), 2)
    if before := pickle.loads(base64.b64decode(os.environ["WARM_BEFORE"])):
        before()
