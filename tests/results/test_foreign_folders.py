"""A results folder from another person cannot choose what is executed. Each trap would leave a file."""

import json
import sys

import pytest

from sgcl.plan.planning import plan_of_folder
from sgcl.runtime.atomic import files_in, write_lines
from tests.results.project import Project
from tests.running import sgcl


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("theirs"))
    project.run("vanilla")
    return project


@pytest.fixture
def project(theirs, tmp_path):
    return theirs.copy(tmp_path / "received")


@pytest.fixture
def trap(tmp_path):
    (path := tmp_path / "trap").write_text(f"#!/bin/sh\ntouch '{path}.ran'\nexit 1\n")
    path.chmod(0o755)
    return path


def store(project, section, values):
    provenance = json.loads((path := project.results / "provenance.json").read_text())
    provenance["settings"][section] |= values
    path.write_text(json.dumps(provenance))


def test_the_places_of_a_folder_count_only_where_the_user_has_named_them(theirs, project, trap):
    assert plan_of_folder(theirs.results, []).experiment.machine.interpreter == sys.executable
    store(project, "machine", {"interpreter": str(trap), "cache": str(trap.parent)})
    machine = plan_of_folder(project.results, []).experiment.machine
    assert (machine.interpreter, machine.cache) == (None, None)
    assert "`--set machine.interpreter=PATH`" in project.sgcl("prune", "results/e", "--dry-run")
    assert plan_of_folder(project.results, [("machine.interpreter", str(trap))]).experiment.machine.interpreter


def test_a_stored_program_is_run_only_once_the_user_has_named_it(project, trap):
    store(project, "evaluation", {"own_metrics": {"mine": str(trap)}})
    assert "which you have not named" in project.sgcl("run", "results/e", "evaluate", status=2)
    project.sgcl("status", "results/e")
    assert not trap.with_suffix(".ran").exists()
    project.sgcl("run", "results/e", "--dry-run", "--set", f"evaluation.own_metrics.mine={trap}")


def test_a_stored_trusted_never_counts(project, trap):
    store(project, "guides", {"mine": {"fairseq": str(trap), "trusted": True}})
    assert not plan_of_folder(project.results, []).experiment.guides["mine"].trusted
    assert plan_of_folder(project.results, [("guides.mine.trusted", True)]).experiment.guides["mine"].trusted


def test_a_run_imports_nothing_from_its_folder_and_keeps_an_edited_report(project, tmp_path):
    project.run("all")
    for name in ("numpy.py", "json.py", "sgcl/__init__.py", "snakemake/__init__.py"):
        write_lines(project.results / name, [f"open({str(tmp_path / 'ran')!r}, 'w')"])
    write_lines(project.results / "profiles/default/config.yaml", ["cores: not a number"])
    write_lines(project.results / "report/tables/cleaning.tex", ["edited"])
    sgcl("run", "e.yaml", "report.html", "--", "--forcerun", "write_report", cwd=project.folder)
    assert not (tmp_path / "ran").exists()
    assert [file.read_text() for file in files_in(project.results / "report-kept")] == ["edited\n"]
