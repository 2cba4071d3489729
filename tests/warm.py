"""The real `sgcl` and `snakemake` commands, with each Python process that they start forked from a warm one.

Importing Snakemake for each run, and pandas for each step, takes far longer than the steps of a tiny experiment.
"""

import atexit
import base64
import os
import pickle
import socket
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import cache
from pathlib import Path

from sgcl.cli import main
from sgcl.cli.experiments.options import plan_from
from sgcl.plan.targets import Selection
from sgcl.results import store
from sgcl.results.records import Usage
from tests.running import ROOT, SGCL, SNAKEMAKE, WARM_PYTHON


def sgcl(*words, **options):
    """Returns standard output and error together. `before` is called first, in each of the command's processes.

    `status=None` expects a failure, and `status=...` takes any.
    """
    return _call(SGCL, *words, **options)


def snakemake(*words, **options):
    return _call(SNAKEMAKE, *words, **options)


def selection(*words, cwd=None):
    """The jobs behind `sgcl run WORDS`."""
    arguments = main._parsers()[1]["run"].parse_intermixed_args(list(map(str, words)))
    executable, variables = sys.executable, dict(os.environ)
    try:
        sys.executable = _python()
        os.environ.update(_variables(os.devnull, None))
        with chdir(cwd or "."):
            return Selection(plan_from(arguments), arguments.targets)
    finally:
        sys.executable = executable
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]


def planned_rules(*words, cwd=None):
    """Without the report, which follows any change, and without the jobs that only fill the cache."""
    return {job.rule for job in selection(*words, cwd=cwd).pending if job.is_recorded} - {"write_report"}


def replace_result(folder, path, text, experiment=("demo",)):
    """As if the file's job had written this. `experiment` has the words that name it."""
    (folder / path).unlink()
    (folder / path).write_text(text)
    freshness = selection(*experiment, "--results", folder.parent).freshness
    job, records = freshness.maker(path), freshness.records
    records.store(records.describe(job, records.inputs_of(job), Usage(), []))
    store.renew(folder, job)


def _call(*words, cwd=None, status=0, before=None):
    with tempfile.NamedTemporaryFile("a+") as output:
        variables = os.environ | _variables(output.name, before)
        with Path(output.name).open("a") as stream:
            words = [_python(), "-P", *map(str, words)]
            ended = subprocess.call(
                words, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream, cwd=cwd, env=variables
            )
        text = output.read()
    assert status is ... or (ended != 0 if status is None else ended == status), text[-5000:]
    assert "Traceback" not in text, text[-5000:]
    return text


def _variables(output, before):
    encoded = base64.b64encode(pickle.dumps(before)).decode()
    return {"WARM_DRIVER": _python(), "WARM_OUTPUT": output, "WARM_BEFORE": encoded}


@cache
def _python():
    """Starts the server, and returns a client with its address."""
    folder = tempfile.TemporaryDirectory()
    client, address = Path(folder.name, "python"), f"{folder.name}/socket"
    code = WARM_PYTHON.read_text().partition("\n")[2].replace('posix.environ[b"WARM_PYTHON_SOCKET"]', repr(address))
    client.write_text(f"#!{Path(sys.executable).resolve()} -IS\n{code}")
    client.chmod(0o755)
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        words = [sys.executable, WARM_PYTHON.with_name("server.py"), "", WARM_PYTHON.with_name("driver_libraries.py")]
        server = subprocess.Popen(words, stdin=listener, env=os.environ | {"PYTHONPATH": str(ROOT)})
    atexit.register(lambda: (server.kill(), server.wait(), folder.cleanup()))
    return str(client)
