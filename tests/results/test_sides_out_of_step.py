"""Sides that are out of step may be audited, but are not trained on."""

import random

from tests.results.project import Project


def test_the_audit_goes_on_and_no_training_starts_until_the_user_says_so(tmp_path):
    project, rng = Project.create(tmp_path), random.Random(1)
    words = [first + second for first in "abcdefgh" for second in "aeiou"]
    rows = [" ".join(rng.choices(words, k=rng.randint(3, 40))) for _ in range(401)]
    (tmp_path / "train.a").write_text("".join(f"{row}\n" for row in rows[:400]))
    (tmp_path / "train.b").write_text("".join(f"{row[::-1]}\n" for row in [*rows[:200], *rows[201:]]))
    project.edit({"systems": ["vanilla"], "audit.language": False})
    assert "out of step" in " ".join(project.sgcl("audit", "e.yaml").split())
    assert (project.results / "audit.html").exists()
    said = " ".join(project.run("vanilla", status=1).split())
    assert "train.a, line " in said and "data.check_sides: false" in said and not project.work()
    project.edit({"data.check_sides": False})
    project.run("vanilla")
    assert project.work()
