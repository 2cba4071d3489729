"""No model trains on a sentence of a validation or test set, and no set retrains a model unasked."""

import pytest
import sacrebleu

from sgcl.corpus.subwords.binarized import kept_lines, read_side
from tests.results.project import Project
from tests.running import table

LATE = {"data.test.late": {"source": "late.a", "target": "late.b"}}


@pytest.fixture
def project(tmp_path):
    project = Project.create(tmp_path)
    project.edit({"systems": ["vanilla"]})
    return project


def lines(project, name):
    return (project.folder / name).read_text().splitlines()


def lend(project, name, places, sides="ab"):
    """Puts these lines of the training corpus into a set, in capitals and with a number."""
    for side in "ab":
        source = [line if side in sides else f"other {side} {line}x" for line in lines(project, f"train.{side}")]
        borrowed = [f"{source[place - 1].upper()}, 7!" for place in places]
        (project.folder / f"{name}.{side}").write_text("\n".join([*lines(project, f"{name}.{side}"), *borrowed, ""]))


def left_out(project):
    return set(range(1, 25)) - set(kept_lines(project.results / "binarized").tolist())


def overlap(project):
    return {row["set"]: (row["in_corpus"], row["in_training"]) for row in table(project.results / "overlap.tsv")}


def test_given_sets_leave_the_corpus_and_changing_them_later_retrains_nothing(project):
    project.run("data")
    lend(project, "valid", [2], sides="a")
    lend(project, "news", [3, 5], sides="b")
    project.run()
    assert left_out(project) == {2, 3, 5} and overlap(project) == {"valid": ("1", "0"), "news": ("2", "0")}
    assert {row["step"]: row["pairs"] for row in table(project.results / "cleaning.tsv")}["overlap"] == "3"
    assert project.work()
    project.write_text("late")
    project.write_text("news", version=1)
    project.edit(LATE)
    assert not [job for job in project.pending() if job.startswith(("clean", "train"))]
    project.delete("tokenized", "bpe", "binarized")
    project.run()
    assert left_out(project) == {2, 3, 5} and not project.work()


def test_a_late_set_that_was_trained_on_stops_the_run_until_the_user_chooses(project):
    project.run()
    project.work()
    project.write_text("late")
    lend(project, "late", [4, 9])
    project.edit(LATE)
    said = " ".join(project.run(status=1).split())
    assert "2 of the 8 sentences of the set 'late'" in said and "drop_overlap" in said and "keep_overlap" in said
    project.edit({"cleaning.keep_overlap": ["late"]})
    assert "On late, only 6 sentences are scored" in project.run("all") and not project.work()
    [row] = (row for row in table(project.results / "summary.tsv") if row["test_set"] == "late")
    translated, references = lines(project, f"results/e/{row['translation']}"), lines(project, "late.b")
    assert float(row["chrf"]) == round(sacrebleu.corpus_chrf(translated[:6], [references[:6]]).score, 2)
    assert "The other 2 were trained on" in (project.results / "report.html").read_text()
    project.edit({"cleaning.keep_overlap": [], "cleaning.drop_overlap": ["late"]})
    project.run()
    assert project.work() and left_out(project) == {4, 9}
    assert {row["leaked_lines"] for row in table(project.results / "summary.tsv")} == {"0"}


def test_a_new_set_and_a_longer_training_take_effect_in_one_run(project):
    project.run("vanilla")
    project.work()
    project.write_text("late")
    project.edit(LATE | {"training.steps": 30})
    project.run("vanilla")
    assert project.work() and not project.pending("vanilla")


def test_keeping_the_overlap_of_an_edited_set_retrains_nothing(project):
    lend(project, "news", [3])
    project.run("vanilla")
    lend(project, "news", [4])
    project.edit({"cleaning.keep_overlap": ["news"]})
    assert not [job for job in project.pending() if job.startswith(("protect", "clean", "train"))]


def test_remaking_the_corpus_hides_no_leak_of_a_finished_model_and_a_new_corpus_has_none(project):
    project.run("vanilla")
    project.write_text("late")
    lend(project, "late", [4])
    project.edit(LATE)
    project.delete("corpus", "store/corpus", "tokenized", "bpe", "binarized")
    assert "1 of the 7 sentences of the set 'late'" in " ".join(project.run("data", status=1).split())
    project.write_text("train", version=1, sides="b")
    project.edit({"data.test.news": {"source": "train.a", "target": "train.b"}})
    assert "24 of the 24 training pairs" in " ".join(project.run("tokenize", status=1).split())
    project.edit({"data.test.news": {"source": "news.a", "target": "news.b"}})
    project.run("data")
    assert left_out(project) == {4}


def test_a_set_that_takes_much_of_the_corpus_is_refused_and_one_that_stays_in_it_gets_no_score(project):
    project.edit({"data.test.news": {"source": "train.a", "target": "train.b"}})
    said = " ".join(project.run(status=1).split())
    assert "24 of the 24 training pairs (100%)" in said and "train.a, line 1" in said and not project.work()
    project.edit({"cleaning.keep_overlap": ["news"]})
    assert "there are no scores" in project.run("all")
    assert table(project.results / "summary.tsv") == []


def test_the_language_model_reads_no_sentence_of_any_set(project):
    project.write_text("late")
    own = [*lines(project, "valid.b")[:1], *lines(project, "news.b")[:2], lines(project, "late.b")[0], "worda wordb"]
    (project.folder / "mono").write_text("\n".join(own).upper())
    project.edit({"mert.features": ["systems", "language_model"], "mert.monolingual": "mono"})
    said = project.run("vanilla", "features/language_model/binarized")
    assert "3 lines of `mert.monolingual`" in said
    assert len(read_side(project.results / "features/language_model/binarized", "target")[1]) == 24 + 2
    project.edit(LATE)
    assert "1 of the 6 sentences of the set 'late'" in " ".join(project.run("data", status=1).split())


def test_near_copies_and_the_score_of_copying_are_shown(project):
    for side in "ab":
        near = f"{lines(project, f'train.{side}')[0]} more\n"
        (project.folder / f"news.{side}").write_text(near + (project.folder / f"news.{side}").read_text())
    said = " ".join(project.run("all").split())
    assert "of the 7 sentences of the set 'news' lie within one word" in said
    assert {"set": "news", "line": "1", "in_training": "near copy"} in table(project.results / "overlap-lines.tsv")
    copy = f"{sacrebleu.corpus_bleu(lines(project, 'news.a'), [lines(project, 'news.b')]).score:.2f}"
    assert float(table(project.results / "summary.tsv")[0]["copy_bleu"]) == float(copy)
    for shown in (said, (project.results / "report.html").read_text()):
        assert f"copying the source scores {copy} BLEU" in shown
    assert copy in project.sgcl("table", "results/e")


def test_a_folder_without_the_rule_scores_the_rest_of_its_own_sets_and_stops_at_a_later_one(project):
    lend(project, "news", [3])
    project.edit({"cleaning.leaks": False, "data.test.same": {"source": "valid.a", "target": "valid.b"}})
    said = " ".join(project.run("vanilla").split())
    assert "so only the other 6 are scored" in said and left_out(project) == set()
    assert "6 sentences of the set 'same' are in the validation set too" in said
    project.write_text("late")
    lend(project, "late", [4])
    project.edit(LATE)
    assert "1 of the 7 sentences of the set 'late'" in " ".join(project.run("data", status=1).split())
    project.edit({"cleaning.leaks": True})
    project.run("data")
    assert left_out(project) == {3, 4}
