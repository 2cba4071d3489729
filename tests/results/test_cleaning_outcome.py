"""What a run says of its cleaning."""

import pytest

from tests.results.project import Project

TRAIN = {"source": "train.a", "target": "train.b"}


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path)


def test_a_corpus_that_is_listed_three_times_is_pointed_to_weight(project):
    project.edit({"data.train": [TRAIN, TRAIN, TRAIN | {"name": "again"}]})
    planned = project.run("bpe", "--dry-run")
    assert "train.a 3 times" in planned and "`weight: 3`" in planned
    assert "dropped 48 of 72 pairs (67%). To train on a corpus more often" in project.run("bpe")
    project.edit({"cleaning.duplicates": False})
    assert "weight" not in project.run("bpe")
