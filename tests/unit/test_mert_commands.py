"""`sgcl mert` and `sgcl rerank` as users call them, and the outer loop."""

import json
import logging
import os
import shlex
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
import sacrebleu

from sgcl.cli.main import main
from sgcl.errors import UserError
from sgcl.mert import Lists, Options, read_lists, rerank, tune, tune_with_decoder
from sgcl.mert.kbest.list_files import write_lists
from tests.running import SGCL, command
from tests.unit.test_mert import random_lists

# Searches a fixed space of candidates, and shows only each sentence's two best.
DECODER = """
import sys
from pathlib import Path
space, weights, number = sys.argv[1:]
if Path(f"fail-{number}").exists():
    sys.exit(3)
with open("calls", "a") as calls:
    calls.write(number)
weights = [float(word) for word in Path(weights).read_text().split()]
lists = {}
for line in Path(space).read_text().splitlines():
    sentence, _, values, _ = line.split("|||")
    lists.setdefault(sentence, []).append((-sum(w * float(v) for w, v in zip(weights, values.split())), line))
for candidates in lists.values():
    print(*(line for _, line in sorted(candidates)[:2]), sep="\\n")
"""


@pytest.fixture
def sgcl(monkeypatch, capfd):
    """Runs a command in this process, because importing numba takes longer than most commands do."""

    def run(*words, cwd, status=0):
        """Returns standard output, and standard error too if the command is to fail."""
        with monkeypatch.context() as patch:
            patch.chdir(cwd)
            patch.setattr(sys, "argv", ["sgcl", *map(str, words)])
            # The command adds a handler, sets the level, and may set variables.
            patch.setattr(logger := logging.getLogger("sgcl"), "handlers", [])
            level = logger.level
            with mock.patch.dict(os.environ):
                found = main()
            logger.setLevel(level)
        output, errors = capfd.readouterr()
        assert found == status, errors
        return output + errors if status else output

    return run


@pytest.fixture
def space(tmp_path):
    """The second feature tells good candidates, and the first is noise."""
    rng = np.random.default_rng(0)
    lists, references = random_lists(rng, sentences=40, most_candidates=30)
    lists.features[:, 1] += [len(text.split()) - 2 * text.count("x") for text in lists.texts]
    write_lists(tmp_path / "space", lists, np.ones(3))
    (tmp_path / "ref").write_text("".join(f"{line}\n" for line in references))
    (tmp_path / "init").write_text("1 0 0\n")
    return read_lists(tmp_path / "space"), references


def decoder_of(lists):
    def decode(weights, _):
        scores = lists.scores(weights)
        bounds = zip(lists.offsets, lists.offsets[1:], strict=False)
        rows = np.concatenate([first + np.argsort(-scores[first:end])[:2] for first, end in bounds])
        return Lists(lists.sentences[rows], [lists.texts[row] for row in rows], lists.features[rows])

    return decode


@pytest.mark.parametrize(
    ("folder", "lists", "references", "tuning", "reading"),
    [
        ("moses-regression", "nbest.1.gz", "reference", "--init INIT --tokenize none", ""),
        ("moses-old", "NBEST", "REF.*", "--init init.opt --tokenize none --fix w --bound lm=0:", ""),
        ("zmert", "cand_database.txt", "ref.*", "--tokenize none --random-directions 2 --threads 2", ""),
        ("marian", "nbest.expected", "ref.de", "", "--remove-bpe --detokenize --lang de --word-count"),
    ],
)
def test_the_saved_weights_give_the_reported_bleu(
    sgcl, shared_data, tmp_path, folder, lists, references, tuning, reading
):
    folder, weights = shared_data / "mert" / folder, tmp_path / "weights"
    references, given = sorted(folder.glob(references)), ["--nbest", lists, *reading.split()]
    options = [word for path in references for word in ("--ref", path)] + tuning.split()
    report = json.loads(sgcl("mert", *given, *options, "--out", weights, "--json", cwd=folder))
    chosen = sgcl("rerank", *given, "--weights", weights, cwd=folder).splitlines()
    streams = [path.read_text(encoding="utf-8").splitlines() for path in references]
    bleu = sacrebleu.corpus_bleu(chosen, streams, tokenize="none" if "none" in tuning else "13a", force=True)
    assert report["bleu_before"] < report["bleu_after"] == bleu.score
    assert list(report["seconds"]) == ["read", "optimise"] and not any("@@" in line for line in chosen)


def test_a_column_and_scores_come_from_other_files(sgcl, tmp_path):
    (tmp_path / "lists").write_text("1 ||| c ||| F0= 0\n1 ||| d ||| F0= -1\n0 ||| a ||| F0= 0\n0 ||| b ||| F0= -1\n")
    (tmp_path / "column").write_text("0\n1\n1\n0\n")
    (tmp_path / "errors").write_text("4\n1\n2\n3\n")
    given = ["--nbest", "lists", "--feature", "Mine0=column"]
    options = ["--scores", "errors", "--lower-is-better", "--out", "weights"]
    (tmp_path / "init").write_text("F0= 1\n")
    printed = sgcl("mert", *given, *options, "--init", "init", cwd=tmp_path)
    assert "scores: 3.0000 -> 1.5000" in printed and "starts reached 1.5000 to" in printed
    assert sgcl("rerank", *given, "--weights", "weights", cwd=tmp_path) == "a\nd\n"
    (tmp_path / "column").write_text("0\n1\n1\n")
    assert "column: 3 rows, but there are 4 candidates" in sgcl("mert", *given, *options, cwd=tmp_path, status=2)


def test_the_loop_reaches_what_tuning_on_the_whole_space_does(space):
    lists, references = space
    looped = tune_with_decoder(decoder_of(lists), references, [1, 0, 0])
    for one in looped.rounds:
        assert one.reached == pytest.approx(sacrebleu.corpus_bleu(rerank(lists, one.weights), [references]).score)
    assert looped.ended_by in ("pool", "weights") and len(looped.rounds) > 2
    assert looped.best.reached == max(one.reached for one in looped.rounds) > looped.rounds[0].reached + 10
    assert looped.best.reached == pytest.approx(tune(lists, references, [1, 0, 0]).bleu_after, abs=0.5)
    assert len(set(zip(looped.pool.lists.texts, looped.pool.lists.features[:, 0], strict=True))) == len(
        looped.pool.lists.texts
    )
    assert tune_with_decoder(decoder_of(lists), references, [1, 0, 0], rounds=2).ended_by == "rounds"


def test_a_round_that_decodes_worse_is_not_the_result(space):
    lists, references = space

    def decode(weights, number):
        found = decoder_of(lists)(weights, number)
        return found if number == 1 else Lists(found.sentences, ["x"] * len(found.texts), found.features)

    looped = tune_with_decoder(decode, references, [1, 0, 0], Options(restarts=0), rounds=2)
    assert looped.rounds[1].predicted > looped.rounds[0].reached and looped.best.weights.tolist() == [1, 0, 0]


@pytest.mark.parametrize("options", [Options(fixed={"2": 2.0, "1": 0.0}), Options(bounds={"1": (0.5, 1)})])
def test_a_start_outside_the_bounds_is_not_the_result(options):
    lists = Lists([0, 0], ["a b c d", "a b c x"], [[0, 1], [1, 0]])
    best = tune_with_decoder(lambda *_: lists, ["a b c d"], [0, 1], options).best
    assert best.weights.tolist() == [0, 2] if options.fixed else best.weights[0] >= 0.5


def test_a_decoder_command_goes_on_after_a_failure_and_ends_as_the_function_does(sgcl, space, tmp_path):
    (tmp_path / "decode.py").write_text(DECODER)
    decoder = f"{shlex.quote(sys.executable)} decode.py space {{weights}} {{round}}"
    words = ["mert", "--decoder", decoder, "--ref", "ref", "--init", "init", "--out", "my weights; $x", "--json"]
    (tmp_path / "fail-3").touch()
    assert "status 3 in round 3" in sgcl(*words, cwd=tmp_path, status=2)
    (tmp_path / "fail-3").unlink()
    report = json.loads(sgcl(*words, "--resume", cwd=tmp_path))
    looped = tune_with_decoder(decoder_of(space[0]), space[1], [1, 0, 0])
    assert (tmp_path / "calls").read_text() == "".join(str(one.number) for one in looped.rounds)
    assert report["bleu_after"] == looped.best.bleu
    assert [float(word) for word in (tmp_path / "my weights; $x").read_text().split()] == report["weights"]
    assert not list(tmp_path.glob("*.rounds"))


def test_kept_rounds_are_used_again_only_when_asked(sgcl, tmp_path):
    for name, text in {"ref": "a b c d", "init": "F=1", "model": "0 ||| a b c d ||| F=1 ||| 0"}.items():
        (tmp_path / name).write_text(text)
    words = [
        "mert",
        "--decoder",
        "cat model # {weights}",
        "--work",
        "w",
        "--ref",
        "ref",
        "--init",
        "init",
        "--out",
        "o",
    ]
    assert "-> 100.00" in sgcl(*words, cwd=tmp_path)
    (tmp_path / "model").write_text("0 ||| w x y z ||| F=1 ||| 0")
    assert "-> 100.00" in sgcl(*words, "--resume", cwd=tmp_path)
    assert "-> 0.00" in sgcl(*words, cwd=tmp_path)


def test_a_feature_that_joshua_or_cdec_leaves_out_is_zero(sgcl, tmp_path):
    files = {
        "dev": "0 ||| a b c ||| LM=-1 Pass=1 ||| 0\n0 ||| a b c d ||| Glue=2 LM=-3 ||| 0",
        "test": "0 ||| x ||| LM=-1 New=5 ||| 0\n0 ||| y ||| LM=-2 New=1 ||| 0",
        "ref": "a b c d",
        "init": "LM=1\nGlue=0\nRare=0.5",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    lists = read_lists(tmp_path / "dev")
    assert (lists.labels, lists.features.tolist()) == (["LM", "Pass", "Glue"], [[-1, 1, 0], [-3, 0, 2]])
    for way, more in [(["--nbest", "dev"], ["Pass"]), (["--decoder", "cat dev # {weights}"], [])]:
        output = sgcl("mert", *way, "--ref", "ref", "--init", "init", "--out", "tuned", "--json", cwd=tmp_path)
        report = json.loads(output[output.index("{") :])
        assert report["features"] == ["LM", "Glue", "Rare", *more] and report["bleu_after"] == pytest.approx(100)
    assert sgcl("rerank", "--nbest", "test", "--weights", "init", cwd=tmp_path).endswith("x\n")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--ref init", "space, line"),
        ("--ref ref --ref init", "init has 1 lines, but ref has 40"),
        ("--ref ref --metric blue", "Did you mean 'bleu'"),
        ("--ref ref --fix lm", "no feature 'lm'"),
        ("--ref ref --encoding utf-9", "unknown encoding"),
        ("--ref ref --rounds 0", "--rounds must be at least 1"),
        ("--ref ref --lang german", "--lang german: this is no language code"),
        ("--ref ref --lang xx", "--lang xx: this is no language code"),
        ("--ref missing", "missing"),
        ("", "give --ref, or --scores"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(sgcl, space, tmp_path, options, complaint):
    assert complaint in sgcl("mert", "--nbest", "space", "--out", "weights", *options.split(), cwd=tmp_path, status=2)
    assert not (tmp_path / "weights").exists()


@pytest.mark.parametrize(
    ("option", "complaint"), [("--init=mine", "sgcl did not write it"), ("--feature=F=mine", "of the inputs")]
)
def test_the_weights_replace_no_input(sgcl, space, tmp_path, option, complaint):
    (tmp_path / "mine").write_text(text := "[stack]\n6\n[weight]\n1 0 0\n")
    words = ["mert", "--nbest", "space", "--ref", "ref", "--out", "mine", option]
    assert complaint in sgcl(*words, cwd=tmp_path, status=2)
    assert (tmp_path / "mine").read_text() == text


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda lists: tune(lists, "ab"), "references are a list"),
        (lambda lists: tune(lists, ["a"], scores=[1, 2]), "2 sentences, but references for 1"),
        (lambda lists: tune(lists, None, scores=[[1, 2], [3, 4]]), "one score for each"),
        (lambda _: Lists([0, 0], ["a", "b"], [[1, 2], [1]]), "equally long"),
        (lambda _: read_lists([]), "no file"),
    ],
)
def test_a_mistake_in_python_is_named(call, complaint):
    with pytest.raises(UserError, match=complaint):
        call(Lists([0, 1], ["a", "b"], [[1], [2]]))


def test_empty_lines_after_the_references_count_only_if_the_lists_have_their_sentences(sgcl, space, tmp_path):
    def bleu(*references):
        words = ["--nbest", "space", "--ref", *references, "--out", "weights", "--restarts", 0, "--json"]
        return json.loads(sgcl("mert", *words, cwd=tmp_path))["bleu_before"]

    lists, references = space
    (tmp_path / "padded").write_text("\n".join([*references, "", " ", ""]))
    assert bleu("padded") == bleu("ref", "padded") == bleu("ref")
    (tmp_path / "padded").write_text("\n".join([*references[:-1], "", "", ""]))
    assert bleu("padded") == sacrebleu.corpus_bleu(rerank(lists, [1, 1, 1]), [[*references[:-1], ""]]).score


def test_one_round_cannot_mend_a_start_outside_the_bounds():
    lists = Lists([0, 0], ["a b c d", "a b c x"], [[0, 1], [1, 0]])
    with pytest.raises(UserError, match="at least 2 rounds"):
        tune_with_decoder(lambda *_: lists, ["a b c d"], [0, 1], Options(bounds={"1": (0.5, 1)}), rounds=1)


def test_translations_are_scored_from_a_pipe(tmp_path):
    (tmp_path / "ref").write_text("a b\nc\n")
    words = ["score", "--hyp", "/dev/stdin", "--ref", tmp_path / "ref"]
    assert subprocess.check_output([SGCL, *words], input="a b\nx\n", text=True) == "100.0000\n0.0000\n"


def test_the_commands_import_neither_torch_nor_snakemake():
    code = "import sys, sgcl.cli.kbest.mert, sgcl.cli.kbest.rerank\n"
    code += "print({'torch', 'fairseq', 'snakemake'} & set(sys.modules))"
    assert command(sys.executable, "-c", code) == "set()\n"
