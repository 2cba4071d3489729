"""A profile's description of its site, and what the site itself says of it."""

import pytest

from sgcl.cli.experiments.profiles import find_profile
from sgcl.errors import UserError
from sgcl.workflow.slurm import checks
from sgcl.workflow.slurm.site import Route, Site, read_site
from tests.stand_in_site import StandInSite
from tests.warm import selection


@pytest.fixture
def site(tmp_path, monkeypatch):
    return StandInSite(tmp_path / "site", monkeypatch)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("partition: gpu", "Did you mean 'slurm_partition'"),
        ("time_limit_minutes: '24:00:00'", "whole minutes"),
        ("gres: 'gpu:1'", "every job would ask for a GPU"),
        ("gpu_model: 'a100:2'", "the type alone"),
        ("gpu_reservation: mine", "gpu_reservation: unknown key"),
        ("licences: 1", "licences: unknown key"),
    ],
)
def test_a_slip_in_the_profile_is_named(tmp_path, given, message):
    (tmp_path / "config.yaml").write_text(f"executor: slurm\ndefault-resources: {{{given}}}\n")
    with pytest.raises(UserError, match=message):
        find_profile(str(tmp_path))


@pytest.mark.parametrize("rest", ["executor: slurm\nresources: [licences=2]", "executor: lsf"])
def test_a_resource_that_something_reads_is_no_slip(tmp_path, rest):
    (tmp_path / "config.yaml").write_text(f"{rest}\ndefault-resources: {{licences: 1, qos: long, tmpdir: /tmp}}\n")
    assert find_profile(str(tmp_path)).site == Site()


def test_only_jobs_with_gpus_take_the_gpu_keys():
    site = read_site({"slurm_account": "a", "slurm_qos": "q", "gpu_account": "b", "gpu_constraint": "ib"})
    asked = [site.resources(gpus, nodes=1) for gpus in (0, 2)]
    assert [(one["slurm_account"], one["qos"], one.get("constraint")) for one in asked] == [
        ("a", "q", None),
        ("b", "q", "ib"),
    ]


@pytest.mark.parametrize(
    ("route", "limit"),
    [
        (Route(None, None, None), (720, "your account")),
        (Route("other", None, None), (90, "the QOS 'short'")),
        (Route(None, None, "long"), (2880, "the partition 'cpu'")),
        (Route(None, "gpu", "long"), (240, "the QOS 'of-gpus'")),
    ],
)
def test_the_lowest_time_limit_that_applies_is_read(site, route, limit):
    site.write("user.txt", "mine")
    site.write("associations.txt", "mine|||normal,long|12:00:00", "other||short|short,long|")
    site.write("qos.txt", "normal|", "short|01:30:00", "long|7-00:00:00", "of-gpus|04:00:00")
    site.write("partitions.txt", "PartitionName=cpu QoS=N/A", "PartitionName=gpu AllowQos=ALL QoS=of-gpus")
    assert checks.time_limit(Site(time_limit_minutes=10_000), route, checks.cluster_nodes()) == limit


def test_a_site_without_accounting_has_the_limits_of_its_partitions(site):
    site.fail("sacctmgr", "You are not running a supported accounting_storage plugin")
    assert checks.time_limit(Site(), Route(None, None, None), checks.cluster_nodes()) == (1440, "the profile")


@pytest.mark.parametrize(
    ("words", "level"),
    [
        ("Invalid account or account/partition combination specified", "problem"),
        ("AssocMaxSubmitJobLimit", "warning"),
        (None, "ok"),
    ],
)
def test_doctor_tries_a_request_and_quotes_the_answer(site, tmp_path, words, level):
    experiment = selection("demo", "--set", "machine.gpus=2", cwd=tmp_path).plan.experiment
    if words:
        site.fail("trial", f"allocation failure: {words}")
    described = Site(gpu_partition="gpu", gpu_qos="high", gpu_model="a100-80gb")
    finding = checks.site_findings(described, experiment, checks.cluster_nodes(), None)[-1]
    assert finding.level == level and (words or "would take") in finding.text
    assert {"--test-only", "--qos=high", "--gpus=a100-80gb:2"} <= set(site.calls("sbatch")[-1].split())
    assert not site.queue
