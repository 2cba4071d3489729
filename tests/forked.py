"""The `sgcl` command with a plain loop in Snakemake's place. It and its steps are forked from one warm process.

Starting Snakemake and importing pandas for each step take far longer than the steps of a tiny experiment.
"""

import multiprocessing
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from sgcl.cli import main
from sgcl.cli.experiments import run
from sgcl.cli.experiments.options import plan_from
from sgcl.plan.targets import Selection
from sgcl.results.records import Usage
from sgcl.runtime.logs import failure_reason
from sgcl.steps import job as job_step
from sgcl.workflow.run_folder import RunFolder

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload([__name__, "pandas", "scipy.stats", "sacremoses", "sacrebleu", "sgcl.cli.models.export"])


def sgcl(*words, cwd=None, status=0, before=None):
    """Returns standard output and error together. `before` is called first, in the command's own process.

    `status=None` expects a failure, and `status=...` takes any.
    """
    with tempfile.NamedTemporaryFile("r") as output:
        arguments = list(map(str, words)), cwd or Path.cwd(), dict(os.environ), output.name, before
        (process := _SERVER.Process(target=_command, args=arguments)).start()
        process.join()
        text = output.read()
    assert status is ... or (process.exitcode != 0 if status is None else process.exitcode == status), text[-5000:]
    assert "Traceback" not in text, text[-5000:]
    return text


def selection(*words, cwd=None):
    """The jobs behind `sgcl run WORDS`."""
    arguments = main._parsers()[1]["run"].parse_intermixed_args(list(map(str, words)))
    with chdir(cwd or "."):
        return Selection(plan_from(arguments), arguments.targets)


def planned_rules(*words, cwd=None):
    """Without the report, which follows any change, and without the jobs that only fill the cache."""
    return {job.rule for job in selection(*words, cwd=cwd).pending if job.is_recorded} - {"write_report"}


def _command(words, folder, variables, output, before):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    file = os.open(output, os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(file, stream)
    sys.argv[1:], run._run_snakemake = words, _run_in_turn
    if before:
        before()
    sys.exit(main.main())


def _run_in_turn(selection, targets, *_):
    folder, chosen = RunFolder.create(selection.plan), Selection(selection.plan, targets)
    run.driver.begin(chosen.plan)
    for job in chosen.pending:
        folder.put(job)
        (log := folder.results / job.log).unlink(missing_ok=True)
        step = multiprocessing.get_context("fork").Process(target=_step, args=(folder, job))
        step.start()
        step.join()
        if step.exitcode:
            print(f"\nerror in {job.label}: {failure_reason(log)}")
            return 1
    return 0


def _step(folder, job):
    os.chdir(folder.results)
    sys.exit(job_step.main([folder.job_file(job.name), "1"]))


def replace_result(folder, path, text):
    """In the demo's results, as if the file's job had written this."""
    (folder / path).write_text(text)
    freshness = selection("demo", "--results", folder.parent).freshness
    job, records = freshness.maker(path), freshness.records
    records.store(records.describe(job, records.inputs_of(job), Usage(), []))
