"""`sgcl translate` and `sgcl export` on the finished demo."""

import json
import os
import pickle
import shutil
import subprocess
from pathlib import Path

import pytest
import sacrebleu

from sgcl import Translator
from sgcl.config.machine import Machine
from sgcl.corpus.pairs import read_pairs
from sgcl.errors import UserError
from sgcl.translate.exported_model import read_card
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.lines import BATCH_LINES
from tests import warm
from tests.running import SGCL, UNPICKLING, WARM, settings, sgcl, table
from tests.warm import replace_result

SINGLE_SYSTEMS = ["vanilla", "fixed", "dynamic"]


@pytest.fixture
def demo(finished_demo, tmp_path, warm_python):
    return shutil.copytree(finished_demo[0], tmp_path / "results" / "demo")


@pytest.fixture(scope="module")
def exported(finished_demo, tmp_path_factory, warm_python):
    """The folder, moved away from results that are then deleted, and what the command said."""
    place = tmp_path_factory.mktemp("export")
    results = shutil.copytree(finished_demo[0], place / "results" / "demo")
    output = sgcl("export", "demo", "--format", "model", *settings(WARM), cwd=place)
    [folder] = (results / "exports").glob("[!.]*")
    folder = folder.rename(place / "my model")
    shutil.rmtree(results)
    return folder, output


def translated(text, *words, **options):
    done = subprocess.run(
        [SGCL, "translate", *words, *settings(WARM)], input=text.encode(), capture_output=True, **options
    )
    assert done.returncode == 0, done.stderr.decode()
    *lines, rest = done.stdout.decode().split("\n")
    assert not rest
    return lines


def pairs_of_test_set(demo):
    return list(read_pairs(demo / "corpus/synthetic.pairs"))


def workflow_lines(demo, system):
    return (demo / f"translations/{system}/seed-1/synthetic.txt").read_text().splitlines()


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def edit_json(path, change):
    record = json.loads(path.read_text())
    change(record)
    path.write_text(json.dumps(record))


def test_a_system_translates_as_in_the_workflow_whatever_its_settings_are_now(demo, tmp_path):
    (tmp_path / "edited.yaml").write_text("extends: demo\nname: demo\nevaluation: {beam: 1}\ntext: {lowercase: true}\n")
    before = snapshot(demo)
    text = "\ufeff" + "\r\n".join(pair.source for pair in pairs_of_test_set(demo))
    assert translated(text, "edited.yaml", "--system", "fixed", cwd=tmp_path) == workflow_lines(demo, "fixed")
    assert snapshot(demo) == before


def test_mert_translates_as_in_the_workflow_and_as_its_fallback(demo):
    text = "".join(f"{pair.source}\n" for pair in pairs_of_test_set(demo)[:40])
    record = demo / "mert/seed-1/weights.json"
    assert not json.loads(record.read_text())["falls_back"]
    lines = translated(f"{text}\n", "demo", "--results", demo.parent, "--system", "mert", "--seed", "1")
    assert lines == [*workflow_lines(demo, "mert")[:40], ""]
    edit_json(record, lambda tuned: tuned.update(falls_back=True, best_single_system="dynamic"))
    assert translated(text, demo, "--system", "mert") == workflow_lines(demo, "dynamic")[:40]


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_an_exported_folder_scores_what_it_states_and_keeps_every_line(exported, finished_demo, tmp_path):
    folder, demo = shutil.copytree(exported[0], tmp_path / "elsewhere"), finished_demo[0]
    (folder / "fairseq/model.pt").write_bytes(pickle.dumps(Trap(tmp_path / "unpickled")))
    pairs = pairs_of_test_set(demo)
    sources = [pair.source for pair in pairs]
    first_chunk = [*sources, *[""] * (BATCH_LINES - len(pairs))]
    odd = [" ".join(sources), " \t", sources[0].replace(" ", "\r\u2028", 1), "</s> <pad> 猫 @@", "", sources[0]]
    lines = translated("".join(f"{line}\n" for line in [*first_chunk, *odd]), folder)
    assert [bool(line.strip()) for line in lines] == [bool(line.strip()) for line in [*first_chunk, *odd]]
    long, _, with_breaks, _, _, last = lines[BATCH_LINES:]
    assert with_breaks == last == lines[0]
    assert len(odd[0].split()) > 1024 and len(long) > 3 * max(map(len, lines[:BATCH_LINES]))
    assert not (tmp_path / "unpickled").exists()

    bleu = sacrebleu.corpus_bleu(lines[: len(pairs)], [[pair.target for pair in pairs]]).score
    card = json.loads((folder / "model.json").read_text())
    assert card["scores"]["synthetic"]["bleu"] == round(bleu, 2) > 25
    assert f"{bleu:.2f}" in exported[1]
    on_validation = {row["system"]: float(row["bleu"]) for row in table(demo / "validation.tsv")}
    assert card["system"] == max(SINGLE_SYSTEMS, key=on_validation.get)


def test_the_fairseq_form_is_the_same_model_under_fairseq_s_own_command(exported, finished_demo, model_python):
    folder = exported[0]
    subwords = [pair.source for pair in read_pairs(finished_demo[0] / "bpe/synthetic.pairs")][:20]
    options = ["fairseq", "--path", "fairseq/model.pt", "-s", "source", "-t", "target", "--beam", 5]
    how = {"input": "\n".join(subwords), "cwd": folder, "env": UNPICKLING | {"OMP_NUM_THREADS": "1"}}
    printed = model_python("-m", "fairseq_cli.interactive", *options, "--buffer-size", 20, "--batch-size", 20, **how)
    theirs = [row.split("\t")[2].split() for row in printed.splitlines() if row.startswith("H-")]
    script = (
        "import json, sys; sys.modules['torch'] = None; import ctranslate2;"
        "found = ctranslate2.Translator('ctranslate2').translate_batch([*map(str.split, sys.stdin)], beam_size=5);"
        "print(json.dumps([one.hypotheses[0] for one in found]))"
    )
    converted = json.loads(model_python("-c", script, **how))
    # The two searches end their beams by slightly different rules.
    assert sum(one == other for one, other in zip(theirs, converted, strict=True)) >= 17


def test_a_damaged_or_later_export_is_refused(exported, tmp_path):
    folder = shutil.copytree(exported[0], tmp_path / "copy")
    assert "holds one model" in sgcl("translate", folder, "--seed", 7, status=2, input="")
    os.truncate(folder / "bpe/codes.source.txt", 200)
    with pytest.raises(UserError, match=r"codes\.source\.txt is missing, or not as it was exported"):
        read_card(folder)
    edit_json(folder / "model.json", lambda card: card.pop("source"))
    with pytest.raises(UserError, match=r"model\.json: source: Field required"):
        read_card(folder)
    edit_json(folder / "model.json", lambda card: card.update(format=99))
    with pytest.raises(UserError, match="Upgrade sgcl"):
        read_card(folder)


def test_tuned_weights_are_refused_for_other_models(demo):
    shutil.rmtree(demo / "models/fixed")
    shutil.copytree(demo / "models/dynamic", demo / "models/fixed")
    assert "was tuned for other models" in warm.sgcl("translate", demo, "--system", "mert", status=2)


def test_the_choice_goes_by_validation_among_what_is_finished(demo):
    scores = {"vanilla": 1, "fixed": 2, "dynamic": 3, "mert": 4}
    replace_result(
        demo, "validation.tsv", "system\tseed\tbleu\n" + "".join(f"{a}\t1\t{b}\n" for a, b in scores.items())
    )
    assert FinishedRun(demo, Machine().cache_folder).choose(None, None) == ("dynamic", 1)
    shutil.copytree(demo / "models/fixed", demo / "models/guide-small")
    (demo / "models/dynamic/seed-1/training.json").unlink()
    assert FinishedRun(demo, Machine().cache_folder).choose(None, 1) == ("fixed", 1)
    (demo / "models/vanilla/seed-1/validations.tsv").write_text("step\tphase\tbleu\n1\t1\t100\n")
    (demo / "validation.tsv").write_text("edited")
    run = FinishedRun(demo, Machine().cache_folder)
    assert run.choose(None, None) == ("vanilla", 1)
    for absent in ("dynamic", "guide-small"):
        with pytest.raises(UserError, match=f"no finished system '{absent}'"):
            run.choose(absent, None)
    with pytest.raises(UserError, match="finished for seed 1, but not for seed 2"):
        run.choose("fixed", 2)


def test_the_curriculum_is_exported_without_replacing_the_user_s_files(demo, tmp_path):
    ranking = table(demo / "rankings/recovery/seed-1/subsets.tsv")
    warm.sgcl("export", "demo", "--format", "tsv", "--out", "scored.tsv", cwd=tmp_path)
    assert [{key: row[key] for key in ranking[0]} for row in table(tmp_path / "scored.tsv")] == ranking
    warm.sgcl("export", demo, "--format", "filtered", "--drop", "25%", "--out", tmp_path / "kept")
    kept = [row["target"] for row in table(tmp_path / "scored.tsv") if row["subset"] != "4"]
    assert (tmp_path / "kept/train.syntgt").read_text().splitlines() == kept
    assert "exists already" in warm.sgcl("export", demo, "--format", "subsets", "--out", tmp_path / "kept", status=2)
    assert "not compressed" in warm.sgcl("export", demo, "--format", "tsv", "--out", tmp_path / "a.tsv.gz", status=2)
    output = warm.sgcl("export", demo, "--format", "tsv", "--out", "-", cwd=tmp_path, status=2)
    assert "name of a new file" in output
    assert "--set seeds has no effect" in warm.sgcl("export", demo, "--out", "-", "--set", "seeds=2", status=2)


def test_a_system_names_its_ranking(demo):
    edit_json(demo / "provenance.json", lambda run: run["settings"]["systems"].append("hardest-first"))
    run = FinishedRun(demo, Machine().cache_folder)
    with pytest.raises(UserError, match="no ranking for 'hardest-first' and seed 1"):
        run.ranking("hardest-first", 1)
    warm.sgcl("run", demo, "split")
    run = FinishedRun(demo, Machine().cache_folder)
    names = [run.ranking(system, 1).parts[-3] for system in (None, "dynamic", "hardest-first", "recovery-reversed")]
    assert names == ["recovery", "recovery", "recovery-reversed", "recovery-reversed"]


def test_an_export_answers_a_pipe_at_once_and_needs_no_model_environment(exported, finished_demo, tmp_path):
    source = pairs_of_test_set(finished_demo[0])[0].source
    command, pipe = [SGCL, "translate", exported[0], "--jsonl"], subprocess.PIPE
    variables = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=variables) as process:
        print(line := f" {source} <b>%s</b> 48213", file=process.stdin, flush=True)
        answer = json.loads(process.stdout.readline())
        process.stdin.close()
    assert process.returncode == 0 and not any(tmp_path.iterdir())
    with Translator(exported[0]) as translator:
        assert [vars(result) for result in translator.translate([line])] == [answer]
    assert "<b>%s</b>" in answer["text"] and answer["text"].count("48213") == 1 and source not in answer["text"]


def test_the_combination_keeps_spans_and_terms_too(finished_demo, warm_python):
    first, *words = pairs_of_test_set(finished_demo[0])[0].source.split()
    warm = {key: str(value) for key, value in WARM.items()}
    with Translator(finished_demo[0], system="mert", glossary={first: "term"}, settings=warm) as translator:
        [result] = translator.translate([" ".join([first, "{name}", *words])])
    assert result.text.count("{name}") == 1 and "term" in result.text.lower() and 0 < result.confidence < 1


def test_translating_leaves_the_callers_variables_as_they_were(exported):
    before = dict(os.environ)
    with Translator(exported[0]) as translator:
        translator.translate(["ka lo"])
    assert os.environ == before
