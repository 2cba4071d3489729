"""Following jobs on a rough site. Scripts stand in for SLURM's commands, and the tests move the clock."""

import logging

import pytest

from sgcl.workflow.adapter.slurm_plugin import Submission
from sgcl.workflow.slurm.dispatcher import Dispatcher, Run
from sgcl.workflow.slurm.queue import FINAL_STATES, Queue
from tests.stand_in_site import StandInSite

HOUR = 3600
AWAY = "slurm_load_jobs error: Unable to contact slurm controller (connect failure)"
POLICY = (
    "sbatch: error: Batch job submission failed: "
    "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
)


class Driver:
    def __init__(self, folder, done=()):
        self.folder, self.now, self.outcomes, self.endings, self.done, self.restored = folder, 0, {}, {}, {*done}, []
        run = Run(folder, self.restored.append, self.done.__contains__, self.endings.__setitem__)
        self.dispatcher = Dispatcher(run, Queue("name"), Queue("name").jobs(), poll_seconds=40)

    def add(self, job):
        comment = f"rule_work_wildcards_{job}"
        self.dispatcher.add(
            Submission(
                *(job, comment, f"--comment {comment} --wrap=true", None, self.folder / "logs/%j.log"),
                succeed=lambda: self.outcomes.update({job: "success"}),
                fail=lambda reason: self.outcomes.update({job: reason}),
            )
        )
        return self

    def wait(self, seconds):
        for now in range(self.now, self.now + seconds, 10):
            self.dispatcher.advance(now)
        self.now += seconds
        return self.outcomes


@pytest.fixture
def site(tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "sgcl")
    return StandInSite(tmp_path / "site", monkeypatch)


@pytest.fixture
def driver(site, tmp_path):
    return Driver(tmp_path)


@pytest.mark.parametrize("state", FINAL_STATES)
def test_each_final_state_ends_a_job(site, driver, state):
    assert not driver.add("a").wait(100)
    site.set_state(1, state)
    assert driver.wait(200) == {"a": "success" if state == "COMPLETED" else f"SLURM job 1 ended as {state}."}


def test_a_job_that_the_records_show_as_done_is_not_submitted(site, tmp_path):
    assert Driver(tmp_path, done={"a"}).add("a").wait(100) == {"a": "success"} and not site.queue


def test_a_requeued_or_suspended_job_is_waited_for(site, driver):
    driver.add("a").wait(10)
    for state in ("RUNNING", "SUSPENDED", "COMPLETING", "REQUEUED", "PENDING"):
        site.set_state(1, state)
        assert not driver.wait(200)


def test_an_outage_of_hours_is_named_asked_about_ever_more_rarely_and_outlasted(site, driver, caplog):
    driver.add("a").wait(10)
    site.fail("squeue", AWAY)
    site.fail("sbatch", "sbatch: error: Batch job submission failed: Unable to contact slurm controller")
    assert not driver.add("b").wait(5 * HOUR)
    assert 9 <= caplog.text.count(AWAY) <= 11 and len(site.calls("squeue")) < 5 * HOUR / 240
    site.mend("squeue")
    site.mend("sbatch")
    site.set_state(1, "COMPLETED")
    assert driver.wait(400) == {"a": "success"} and site.queue[2] == "PENDING"
    assert "SLURM answers again" in caplog.text


@pytest.mark.parametrize(
    ("accounting", "is_recorded", "outcome"),
    [
        ("1|CANCELLED by 1000", False, "SLURM job 1 ended as CANCELLED."),
        ("1|COMPLETED", False, "success"),
        ("1|RUNNING", False, "SLURM job 1 left the queue without a result."),
        (None, False, "SLURM job 1 left the queue without a result."),
        (None, True, "success"),
    ],
)
def test_a_job_that_the_queue_keeps_omitting_has_ended(site, driver, accounting, is_recorded, outcome):
    site.write("sacct.txt", accounting) if accounting else site.fail("sacct", "Slurm accounting storage is disabled")
    assert not driver.add("a").wait(1000) and not site.calls("sacct")
    site.forget(1)
    if is_recorded:
        driver.done.add("a")
    assert driver.wait(400) == {"a": outcome}


def test_a_job_that_is_omitted_once_has_not_ended(site, driver):
    driver.add("a").wait(10)
    row, polls = (site.folder / "queue/1").read_text().strip(), len(site.calls("squeue"))
    site.forget(1)
    while len(site.calls("squeue")) == polls:
        driver.wait(10)
    site.write("queue/1", row)
    assert not driver.wait(1000)


def test_a_passing_refusal_is_quoted_and_waited_out_with_the_same_request(site, driver, caplog):
    site.fail("sbatch", "sbatch: error: QOSMaxSubmitJobPerUserLimit", POLICY)
    assert not driver.add("a").wait(2 * HOUR)
    assert "SLURM refuses a for now: QOSMaxSubmitJobPerUserLimit; Batch job submission failed" in caplog.text
    site.mend("sbatch")
    driver.wait(330)
    assert site.queue == {1: "PENDING"} and len(set(site.calls("sbatch"))) == 1 and len(site.calls("sbatch")) < 30


@pytest.mark.parametrize("words", ["QOSMaxWallDurationPerJobLimit", "Please name a project with --wckey"])
def test_another_refusal_ends_the_job_in_the_sites_words(site, driver, words):
    site.fail("sbatch", f"sbatch: error: {words}", POLICY)
    assert not driver.add("a").wait(100)
    assert words in driver.wait(100)["a"] and driver.endings["a"].state == "refused"


def test_a_job_that_slurm_took_although_sbatch_timed_out_is_not_submitted_twice(site, driver):
    site.write("takes-jobs-anyway")
    site.fail("sbatch", "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation")
    driver.add("a").wait(500)
    site.set_state(1, "COMPLETED")
    assert driver.wait(200) == {"a": "success"} and len(site.queue) == 1


def test_the_driver_says_what_it_waits_for_and_what_will_not_pass(site, driver, caplog):
    driver.add("a").add("b").wait(10)
    site.set_state(2, "PENDING", "AssocMaxWallDurationPerJobLimit")
    driver.wait(HOUR + 600)
    [warning] = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert "b (SLURM job 2) will not start by itself: AssocMaxWallDurationPerJobLimit" in warning
    assert caplog.text.count("waiting for:\na (SLURM job 1, pending: Priority)\nb (SLURM job 2") == 2


@pytest.mark.parametrize(
    ("state", "reason", "is_stuck"),
    [
        *(("PENDING", reason, True) for reason in ("JobHoldMaxRequeue", "MaxMemPerLimit", "ReservationDeleted")),
        *(("PENDING", reason, True) for reason in ("AssocGrpBillingMinutes", "QOSGrpCPUMinutesLimit")),
        *((state, "None", True) for state in ("SPECIAL_EXIT", "RESV_DEL_HOLD", "REVOKED")),
        *(("PENDING", reason, False) for reason in ("AssocGrpBillingRunMinutes", "AssocGrpGRES", "Reservation")),
    ],
)
def test_only_a_job_that_waits_for_a_person_is_warned_of(site, driver, caplog, state, reason, is_stuck):
    driver.add("a").wait(10)
    site.set_state(1, state, reason)
    assert not driver.wait(200) and caplog.text.count("will not start by itself") == is_stuck


@pytest.mark.parametrize("words", ["System submissions disabled", "Rate limit exceeded. Please retry momentarily"])
def test_a_closed_or_busy_controller_is_waited_out(site, driver, words):
    site.fail("sbatch", f"sbatch: error: Batch job submission failed: {words}")
    assert not driver.add("a").wait(HOUR)
    site.mend("sbatch")
    driver.wait(600)
    assert site.queue == {1: "PENDING"}


def test_a_later_driver_adopts_the_jobs_and_trusts_only_the_records(site, driver, tmp_path):
    driver.add("a").add("b").add("c").add("d").wait(10)
    site.set_state(4, "FAILED")
    later = Driver(tmp_path, done={"a"}).add("a").add("b").add("c").add("d")
    assert not later.wait(100) and sorted(site.queue) == [1, 2, 3, 4, 5]
    for number, state in {1: "COMPLETED", 2: "COMPLETED", 3: "TIMEOUT"}.items():
        site.set_state(number, state)
    assert later.wait(200) == {"a": "success", "c": "SLURM job 3 ended as TIMEOUT."}
    assert later.restored == list("abcd") and "wildcards_b" in site.calls("sbatch")[5]
    later.dispatcher.cancel_all()
    assert (site.queue[5], site.queue[6]) == ("CANCELLED", "CANCELLED")
