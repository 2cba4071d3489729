"""What the server imports for `sgcl`, Snakemake and their steps, which then start each other through the client."""

import base64
import hashlib
import importlib.util
import os
import pickle
import pkgutil
import sys
import warnings
from pathlib import Path

from snakemake.cli import get_argument_parser
from snakemake.parser import parse

import sgcl.steps
from sgcl.corpus.cleaning.language_id import likelihoods

for name in (
    *("pandas", "scipy.stats", "sacremoses", "sacrebleu", "snakemake.api", "snakemake.executors.local"),
    *("snakemake.executors.dryrun", "sgcl.workflow.hooks", "sgcl.steps.job", "sgcl.cli.main"),
    *("sgcl.cli.experiments.run", "sgcl.cli.models.export", "sgcl.workflow.logger_plugin", "smart_open"),
    *("sgcl.corpus.tokenization.reversible", "sgcl.corpus.subwords.sentencepiece_model"),
    *("sgcl.audit.auditing", "sgcl.report.page"),
):
    importlib.import_module(name)
# This finds Snakemake's plugins.
get_argument_parser()
# This loads numba and the language model, which each audit and each held-out set needs.
likelihoods(["a"])
for module in pkgutil.walk_packages(sgcl.steps.__path__, "sgcl.steps."):
    # Model steps need the other interpreter, or stand-ins that come later.
    if "sgcl.nmt" not in Path(importlib.util.find_spec(module.name).origin).read_text():
        importlib.import_module(module.name)


def parse_once(file, workflow, linemap, rulecount):
    """Turning the rules into Python is a third of a tiny run's Snakemake. The answers lie beside the client."""
    key = hashlib.sha256(Path(file.get_path_or_uri(secret_free=True)).read_bytes()).hexdigest()
    if not (kept := Path(sys.executable).with_name(f"{key}-{rulecount}")).exists():
        found = parse(file, workflow, linemap, rulecount=rulecount)
        (aside := kept.with_name(str(os.getpid()))).write_bytes(pickle.dumps((found, linemap)))
        aside.replace(kept)
    found, lines = pickle.loads(kept.read_bytes())
    linemap.update(lines)
    return found


sys.modules["snakemake.workflow"].parse = parse_once


def before_call(words):
    sys.executable = os.environ["WARM_DRIVER"]
    warnings.filterwarnings("ignore", ".* found in sys.modules", RuntimeWarning)
    if "sgcl.steps.job" in words:
        # The steps' messages join the command's, for tests to look at.
        os.dup2(os.open(os.environ["WARM_OUTPUT"], os.O_WRONLY | os.O_APPEND), 2)
    if before := pickle.loads(base64.b64decode(os.environ["WARM_BEFORE"])):
        before()
