"""sgcl replaces only what it made and what is untouched."""

import os
import shutil

import pytest

from sgcl.errors import UserError
from sgcl.plan.planning import make_plan
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.ownership import own_outputs
from tests.results.project import Project


def write(output, text, name="."):
    with own_outputs(output):
        write_lines(output / name, [text])


def test_an_untouched_output_is_replaced_also_in_a_copy(tmp_path):
    write(tmp_path / "here/out", "first")
    there = shutil.copytree(tmp_path / "here", tmp_path / "there", copy_function=shutil.copyfile)
    write(there / "out", "second")
    assert (there / "out").read_text() == "second\n"


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_file_of_the_user_is_refused(tmp_path, is_edited):
    if is_edited:
        write(tmp_path / "out", "ours")
    write_lines(tmp_path / "out", ["mine"])
    before = {file: file.read_text() for file in tmp_path.iterdir()}
    with pytest.raises(UserError, match="out is in the way"):
        write(tmp_path / "out", "second")
    assert {file: file.read_text() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["model.bin", "notes.txt", ".git/HEAD"])
def test_a_folder_with_any_change_is_refused(tmp_path, name):
    write(out := tmp_path / "out", "ours", "model.bin")
    write_lines(out / name, ["mine"])
    with pytest.raises(UserError, match=f"{name} is in the way"):
        write(out, "second", "model.bin")


def test_the_second_writer_is_refused_and_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(UserError, match="another sgcl is writing"), own_outputs(tmp_path / "a", tmp_path / "b"):
        write(tmp_path / "b", "second")
    assert not list(tmp_path.iterdir())


def test_the_umask_decides_who_may_read_an_output(tmp_path):
    before = os.umask(0o027)
    try:
        with own_outputs(out := tmp_path / "out"):
            out.mkdir(0o700)
            (out / "model.safetensors").touch(0o600)
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in (out, out / "model.safetensors")] == [0o750, 0o640]


def test_a_first_run_needs_a_folder_of_its_own(tmp_path):
    project = Project.create(tmp_path)
    given = [tmp_path / "e.yaml"], [("results", str(project.results.parent))]
    for name in (".snakemake/log", "logs/job.log", "fetched/versions.json"):
        write_lines(project.results / name, ["left by a refused run"])
    assert make_plan(*given).folder == project.results
    write_lines(project.results / "report/thesis.tex", ["mine"])
    with pytest.raises(UserError, match=r"is no results folder.*such as report"):
        make_plan(*given)
