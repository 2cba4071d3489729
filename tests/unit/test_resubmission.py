"""Which failed cluster jobs get another attempt. `make test-slurm` checks the same on a real cluster."""

import pytest

from sgcl.errors import UserError
from sgcl.workflow.slurm.resubmission import Attempts
from sgcl.workflow.slurm.site import read_site


@pytest.mark.parametrize("checkpoint", ["resume-{}.pt", "round-{}.nbest"], ids=["training", "tuning"])
def test_a_job_is_resubmitted_for_as_long_as_it_makes_progress(tmp_path, checkpoint):
    (tmp_path / "settings").mkdir()
    attempts = Attempts(tmp_path / "train.log", tmp_path)
    for step in range(100, 2100, 100):
        (tmp_path / "settings" / checkpoint.format(step)).touch()
        assert [attempts.after_failure(preempted=False)[0] for _ in range(3)] == [True, True, True]
    assert attempts.after_failure(preempted=True)[0]
    again, why = attempts.after_failure(preempted=False)
    assert not again and "without a new checkpoint" in why


def test_an_error_of_the_step_is_final_but_an_old_log_is_not(tmp_path):
    log = tmp_path / "train.log"
    attempts = Attempts(log, tmp_path)
    log.write_text("error: training diverged at step 7\n")
    assert not attempts.after_failure(preempted=False)[0]
    assert Attempts(log, tmp_path).after_failure(preempted=False)[0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"partition": "gpu"}, "Did you mean 'slurm_partition'"),
        ({"time_limit_minutes": "24:00:00"}, "whole minutes"),
        ({"gres": "gpu:1"}, "every job would ask for a GPU"),
    ],
)
def test_a_slip_in_the_profile_is_named(given, message):
    with pytest.raises(UserError, match=message):
        read_site(given)
