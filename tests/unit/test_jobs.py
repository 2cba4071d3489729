"""The jobs that settings give, and what each asks for. No step runs."""

import ast
import json
import re
from collections import Counter
from types import SimpleNamespace

import pytest

from sgcl import bundle
from sgcl.errors import UserError
from sgcl.plan.graph import jobs_of
from sgcl.plan.resources import text_memory
from sgcl.workflow.doctor import memory
from tests.running import ROOT
from tests.warm import planned_rules, selection, snakemake

EVERY_KIND = """
extends: multi30k-noisy
systems: [fixed, dynamic, random-order, mert, distilled]
sweep: {curriculum.subsets: [2, 3]}
mert: {features: [systems, reverse, language_model, lexical]}
guides:
  small: {model: {width: 8}}
  theirs: {fairseq: a, codes: a}
  elsewhere: {translations: a}
also_rank: [{guide: small}, {guide: theirs}, {guide: elsewhere}, {guide: vanilla-25}, loss, {file: a}]
"""
FINE_TUNING = """
extends: fine-tune
data: {source: en, target: de, synthetic: {}}
model: {start_from: marian}
guides: {other: {transformers: marian}}
evaluation: {own_metrics: {mine: a}}
also_rank: [{guide: other, metric: mine}]
"""
MARIAN = {f"{side}_{key}": 4 for side in ("encoder", "decoder") for key in ("layers", "ffn_dim", "attention_heads")}
MARIAN |= {
    "model_type": "marian",
    "is_encoder_decoder": True,
    "d_model": 8,
    "vocab_size": 9,
    "activation_function": "relu",
}
EXPERIMENTS = ("kinds.yaml", "drawn.yaml", "tuned.yaml", "demo.yaml")
TRAININGS = {"train_vanilla", "train_guide", "train_curriculum", "train_feature_model", "train_distilled"}
ON_ONE_GPU = {"decode_shard", "score_loss", "translate_valid", "translate_set", "tune_weights", "translate_tuned"}
ON_ONE_GPU |= {"decode_with_own_guide", "decode_with_transformers", "apply_own_metric", "score_own_metric"}
ON_ONE_GPU |= {"translate_untouched", "translate_training_set"}
ON_TEXT_THREADS = {"clean_corpus", "learn_bpe", "segment_corpus", "binarize", "report_overlap", "score_recovery"}
ON_TEXT_THREADS |= {"segment_for_guide", "language_model_corpus", "audit_corpus", "list_dropped", "mark_trusted"}
ON_TEXT_THREADS |= {"distillation_corpus", "recover_for_own_metric", "hold_out"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    (folder / "a").touch(0o755)
    (folder / "marian").mkdir()
    for name in ("config.json", "model.safetensors", "source.spm"):
        (folder / "marian" / name).write_text(json.dumps(MARIAN))
    (folder / "tuned.yaml").write_text(FINE_TUNING)
    (folder / "kinds.yaml").write_text(EVERY_KIND)
    (folder / "drawn.yaml").write_text("extends: demo\ndata: {source: en, target: de, train: {file: a, trusted: true}}")
    (folder / "demo.yaml").write_text("extends: demo\nsystems: [cleaned, filtered]")
    return folder


@pytest.fixture(scope="module")
def jobs(folder):
    return [job for name in EXPERIMENTS for job in jobs_of(selection(name, cwd=folder).plan)]


def test_each_rule_asks_for_its_gpus_threads_memory_and_time(folder):
    machine = ["--config", "machine={gpus: 4, threads: 3, text_threads: 7}", "--resources", "gpu=8"]
    words = ["-s", ROOT / "Snakefile", "-n", "--cores", 99, *machine]
    output = "".join(snakemake(*bundle.TARGETS, *words, "--configfile", name, cwd=folder) for name in EXPERIMENTS)
    printed = re.finditer(r"^\w*rule (\w+):\n(?:    .*\n)+", output, re.MULTILINE)
    asked = {match[1]: match for match in printed if "    log: " in match[0]}
    # The hub is not asked here.
    assert asked.keys() == written_rules() - {*bundle.TARGETS, "download_model"} | {"report"}
    for name, match in asked.items():
        numbers = {"gpu": 0, "threads": 1} | {key: int(n) for key, n in re.findall(r"(\w+)(?:=|: )(\d+)\b", match[0])}
        threads = 7 if name in ON_TEXT_THREADS else 1
        expected = (4, 12) if name in TRAININGS else (1, 3) if name in ON_ONE_GPU else (0, threads)
        assert (numbers["gpu"], numbers["threads"]) == expected, name
        assert numbers["mem_mb"] >= 1000 and numbers["runtime"] >= 20


def written_rules():
    text = "".join(file.read_text() for file in [ROOT / "Snakefile", *(ROOT / "rules").glob("*.smk")])
    names = re.findall(r"^ *rule (\w+):$", text, re.MULTILINE)
    assert names == re.findall(r'^ *rule (\w+):\n +"""', text, re.MULTILINE), "each rule has a docstring"
    return set(names)


def test_a_text_job_asks_for_memory_by_the_size_of_its_inputs(tmp_path):
    with (corpus := tmp_path / "corpus").open("wb") as file:
        file.truncate(3000 * 2**20)
    assert text_memory(None, [corpus], 7) == text_memory(None, [tmp_path / "not yet there"], 7) + 3000


def test_each_job_gives_its_step_what_that_needs_and_no_option_that_it_lacks(jobs):
    """From the source, since model steps cannot be imported here."""
    for job in jobs:
        module = ast.parse((ROOT / "sgcl/steps" / f"{job.step.replace('.', '/')}.py").read_text())
        if job.step == "training.train":
            module.body += ast.parse((ROOT / "sgcl/nmt/training/inputs.py").read_text()).body
        parameters = dict(parameters_of(module, "main"))
        given = {"threads", "gpus", "machine", "cache", *job.arguments, *job.outputs}
        assert {name for name, is_needed in parameters.items() if is_needed} <= given, job.name
        assert job.arguments.keys() <= parameters.keys(), job.name


def parameters_of(module, name):
    """Each with whether a job must give it. A named tuple stands for its fields."""
    defined = {getattr(node, "name", None): node for node in module.body}
    if isinstance(node := defined[name], ast.ClassDef):
        yield from ((one.target.id, one.value is None) for one in node.body if isinstance(one, ast.AnnAssign))
        return
    for number, one in enumerate(node.args.args):
        if isinstance(defined.get(kind := ast.unparse(one.annotation)), ast.ClassDef):
            yield from parameters_of(module, kind)
        else:
            yield one.arg, number < len(node.args.args) - len(node.args.defaults) and not kind.startswith("list[")


@pytest.mark.parametrize("preset", [name for name in bundle.presets() if name.startswith(("multi30k", "wmt"))])
def test_a_preset_plans_its_whole_chain_without_a_network_or_a_gpu(preset, tmp_path):
    rules = planned_rules(preset, cwd=tmp_path)
    assert {"read_corpus", "train_vanilla", "summarize"} <= rules
    assert ("train_curriculum" in rules) == (preset != "multi30k-tuned")
    assert ("tune_weights" in rules) == (preset in ("multi30k", "multi30k-cpu"))
    assert ({"misalign", "find_noise"} <= rules) == (preset == "multi30k-noisy")


def test_demo_all_trains_eleven_systems_and_computes_nothing_twice(tmp_path):
    jobs = {job.name: job for job in selection("demo-all", "--set", "seeds=[1, 2]", cwd=tmp_path).pending}
    expected = {"train_vanilla": 2, "train_curriculum": 20, "convert_guide": 2, "score_recovery": 2, "score_text": 4}
    assert expected.items() <= Counter(job.rule for job in jobs.values()).items()
    assert not any("seed-1" in path for path in jobs["train/filtered/seed-2"].input_paths)


def test_a_target_is_a_name_a_rule_or_a_file_of_any_seed(tmp_path):
    def last(target):
        return selection("demo", target, cwd=tmp_path).pending[-1].name

    assert [last(target) for target in ("recovery", "learn_bpe", "binarized/lines.npy")] == [
        "recovery/seed-1",
        "learn_bpe",
        "binarize",
    ]
    assert last("models/fixed/seed-7/weights") == "train/fixed/seed-7"
    assert last("decoded/seed-1/shard-3-of-5.pairs") == "decode/seed-1/shard-3-of-5"
    with pytest.raises(UserError, match=r"no target 'sumary\.tsv'\. Did you mean 'summary\.tsv'"):
        last("sumary.tsv")


def test_a_system_may_have_the_name_of_a_folder(tmp_path):
    chosen = selection("demo", "curriculum", "--set", "own_systems={logs: {criterion: length}}", cwd=tmp_path)
    assert "train/logs/seed-1" in [job.name for job in chosen.jobs]


def test_doctor_says_whether_a_model_fits(tmp_path, monkeypatch):
    """Transformer Base has 44M weights in its layers, and 512 for each entry of its vocabulary."""
    experiment = selection("wmt14-en-de", "--set", "machine.gpus=0", cwd=tmp_path).plan.experiment
    findings = {}
    for gigabytes in (2, 12, 500):
        monkeypatch.setattr(memory.psutil, "virtual_memory", lambda size=gigabytes: SimpleNamespace(total=size * 10**9))
        findings[gigabytes] = memory.memory_finding(experiment, on_cluster=False, cores=64)
    assert [finding.level for finding in findings.values()] == ["problem", "warning", "ok"]
    assert "60.4M weights" in findings[2].text and "may run at once" in findings[12].text
