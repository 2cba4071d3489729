"""Which failed cluster jobs get another attempt. `make test-slurm` checks the same on a real cluster."""

import fcntl
import os
import sys
from errno import EIO, ENOLCK, ENOSPC, ESTALE

import pytest

from sgcl.runtime import locks, storage_faults
from sgcl.runtime.logs import failure_reason
from sgcl.workflow.slurm.resubmission import Attempts, Ending
from tests.running import command


def test_a_job_is_resubmitted_for_as_long_as_it_makes_progress(tmp_path):
    (tmp_path / "settings").mkdir()
    attempts = Attempts(tmp_path / "train.log", tmp_path)
    for step in range(100, 2100, 100):
        (tmp_path / "settings" / f"resume-{step}.pt").touch()
        assert [attempts.after_failure("TIMEOUT")[0] for _ in range(3)] == [True, True, True]
    assert attempts.after_failure("PREEMPTED")[0]
    again, why = attempts.after_failure("TIMEOUT")
    assert not again and "without a new checkpoint" in why


def test_an_error_of_the_step_is_final_but_an_old_log_is_not(tmp_path):
    log = tmp_path / "train.log"
    attempts = Attempts(log, tmp_path)
    log.write_text("error: training diverged at step 7\n")
    assert not attempts.after_failure("TIMEOUT")[0]
    assert Attempts(log, tmp_path).after_failure("TIMEOUT")[0]


@pytest.mark.parametrize(("number", "again"), [(ESTALE, True), (EIO, True), (ENOLCK, True), (ENOSPC, False)])
def test_a_step_that_meets_a_passing_fault_of_the_file_system_is_submitted_again(tmp_path, number, again):
    attempts = Attempts(tmp_path / "train.log", tmp_path)
    step = f"""
from pathlib import Path
from sgcl.runtime.logs import run_logged
def work():
    raise OSError({number}, "the fault", "data.bin")
exit(run_logged(Path("train.log"), work))"""
    assert "error: data.bin: the fault" in command(sys.executable, "-c", step, cwd=tmp_path, status=1)
    assert attempts.after_failure("FAILED")[0] == again


def test_a_lock_is_tried_again_while_the_lock_server_is_away(tmp_path, monkeypatch):
    faults, flock = [ENOLCK, ESTALE], fcntl.flock

    def failing_flock(*arguments):
        if faults:
            raise OSError(faults.pop(), "away")
        flock(*arguments)

    monkeypatch.setattr(fcntl, "flock", failing_flock)
    monkeypatch.setattr(storage_faults, "WAITS_IN_SECONDS", (0, 0))
    os.close(locks.claim(tmp_path, "train"))
    assert not faults
    faults += [ENOLCK] * 3
    with pytest.raises(OSError, match="away"):
        locks.claim(tmp_path, "train")


def test_the_log_of_a_job_that_never_started_gets_slurms_words_in_place_of_an_old_error(tmp_path):
    (log := tmp_path / "train.log").write_text("error: training diverged at step 7\n")
    (tmp_path / "12.log").write_text("srun: error: Unable to create step\n")
    attempts = Attempts(log, tmp_path)
    attempts.after_failure("FAILED")
    attempts.write_cause(Ending("FAILED", "SLURM job 12 ended as FAILED", tmp_path / "12.log"))
    assert "job 12 ended as FAILED" in failure_reason(log) and "Unable to create step" in failure_reason(log)
    assert "diverged" not in log.read_text()
