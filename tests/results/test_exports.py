"""The options of `sgcl export` for the formats that need no model."""

import pytest

from tests.results.project import Project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("exports"))
    project.run("split")
    return project


@pytest.mark.parametrize(("options", "pairs"), [([], 22), (["--drop", "0"], 24), (["--drop", "25%"], 18)])
def test_filtered_drops_the_share_that_is_asked_for(project, tmp_path, options, pairs):
    project.sgcl("export", "e.yaml", "--format", "filtered", *options, "--out", tmp_path / "out")
    assert len((tmp_path / "out/train.en").read_text().splitlines()) == pairs


@pytest.mark.parametrize(
    ("form", "share", "message"),
    [
        ("filtered", "1", "at least 0 and below 100%"),
        ("filtered", "some", "such as 10% or 0.1"),
        ("tsv", "0", "--drop needs `--format filtered`"),
    ],
)
def test_a_share_that_cannot_be_dropped_is_refused(project, form, share, message):
    assert message in project.sgcl("export", "e.yaml", "--format", form, "--drop", share, status=2)
