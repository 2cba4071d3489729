"""Which jobs the system `distilled` has, and its corpus. No model runs."""

import pytest

from sgcl.corpus.pairs import Pair, write_pairs
from sgcl.errors import UserError
from sgcl.steps.mert import distillation_corpus
from tests.running import settings
from tests.warm import selection


def jobs(folder, **changes):
    return {job.name: job for job in selection("demo", *settings(changes), cwd=folder).pending}


def test_it_brings_mert_along_and_changes_none_of_its_jobs(tmp_path):
    without, added = jobs(tmp_path, systems="[fixed, mert]"), jobs(tmp_path, systems="[fixed, distilled]")
    for name in ("tune_weights/seed-1", "translate/mert/seed-1/synthetic", "train/fixed/seed-1"):
        assert (added[name].settings, added[name].inputs) == (without[name].settings, without[name].inputs)
    assert added["train/distilled/seed-1"].settings == added["train/vanilla/seed-1"].settings
    assert added["train/distilled/seed-1"].inputs["data"] == added["binarize/distilled/seed-1"].outputs["output"]


def test_it_has_only_the_seeds_of_mert_and_no_sweep(tmp_path):
    sweep = {"sweep.training.learning_rate": "[1e-3, 2e-3]"}
    names = jobs(tmp_path, systems="[distilled]", seeds="[1, 2]", first_seed_only="[mert]", **sweep)
    assert [name for name in names if name.startswith("train/distilled")] == ["train/distilled/seed-1"]


def test_a_system_of_your_own_may_keep_the_name(tmp_path):
    found = jobs(tmp_path, systems="[vanilla]", own_systems="{distilled: {criterion: length}}")
    assert found["train/distilled/seed-1"].rule == "train_curriculum" and "tune_weights/seed-1" not in found
    assert "translate/distilled/seed-1/valid" in found


def test_it_cannot_be_a_feature_of_its_teacher(tmp_path):
    with pytest.raises(UserError, match="learns from `mert`"):
        jobs(tmp_path, systems="[distilled]", **{"mert.features": "[systems, distilled]"})


@pytest.mark.parametrize("lines", [[1], [2, 1], [1, 2, 3]])
def test_translations_of_other_lines_are_refused(tmp_path, lines):
    write_pairs(tmp_path / "corpus", (Pair(line, "a", "b") for line in (1, 2)))
    write_pairs(tmp_path / "shard", (Pair(line, "a", "c") for line in lines))
    with pytest.raises(UserError, match="leave the order of the corpus"):
        distillation_corpus.main(tmp_path / "corpus", tmp_path, [tmp_path / "shard"], 10, 1, tmp_path / "binarized")
    assert not (tmp_path / "binarized").exists()
