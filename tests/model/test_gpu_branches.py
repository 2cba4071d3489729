"""What would run on a GPU, as far as the `meta` device and the CPU can show it. `make test-gpu` shows the rest."""

import json

import pytest

from sgcl.config.machine import Machine
from sgcl.nmt.devices import has_code_for
from sgcl.runtime.model_environment import interpreter_for
from tests.running import ROOT, command

# The scripts import tests.gpu.
IN_CHECKOUT = {"PYTHONPATH": str(ROOT)}


@pytest.fixture(scope="module")
def answers(model_python, tmp_path_factory):
    script = ROOT / "tests/model/scripts/gpu_branches.py"
    return json.loads(model_python(script, cwd=tmp_path_factory.mktemp("gpu"), env=IN_CHECKOUT).splitlines()[-1])


def test_a_step_and_a_search_step_mix_no_devices_and_a_planted_fault_is_caught(answers):
    assert answers["meta"] == [[]] * 4 and answers["planted"]


def test_the_gpus_loss_and_gradients_are_fairseqs(answers):
    assert max(answers["loss"]) < 1e-5


def test_a_step_waits_for_the_gpu_just_once(answers):
    assert [counts["syncs"] for counts in answers["counts"]] == [1, 1]


def test_a_search_waits_only_at_every_eighth_token_and_finds_the_same(answers):
    for search in answers["searches"]:
        # The results are read at the end.
        assert search["same"] and search["steps"] > 16 and search["syncs"] <= search["steps"] // 8 + 2


def test_the_steps_of_auto_learn_and_resume_exactly_in_both_precisions(answers):
    for losses in answers["auto"]:
        assert len(losses) == 9 and losses[6:] == losses[3:6] and losses[5] < losses[0]


def test_an_overflow_on_one_worker_lowers_the_scale_of_both_and_loses_no_step(answers):
    calm, first, second = answers["overflow"]["scales"]
    assert first == second == calm / 2 and answers["overflow"]["steps"] == [3, 3]
    between_workers, from_calm = answers["overflow"]["errors"]
    # At another scale, other gradients underflow.
    assert between_workers == 0 and from_calm < 1e-3


def test_bfloat16_stops_before_it_applies_gradients_that_are_not_finite(answers):
    assert answers["diverges"]


def test_a_new_training_takes_bfloat16_and_one_in_float16_stays_in_it(answers):
    assert answers["precisions"] == [
        ["bfloat16", [False] * 4],
        ["float16", [True] * 4],
        ["float16", [False, False, True, True]],
    ]


def test_a_gpu_that_is_counted_but_cannot_start_is_refused(answers):
    assert "needs 1 GPU(s), but 0 can be used" in answers["refusal"] and "not compiled with CUDA" in answers["refusal"]


def test_a_decoder_that_cannot_use_the_gpu_stops_the_training_before_it_begins(answers):
    assert "CTranslate2 cannot translate" in answers["engine"] and "`recovery.engine: fairseq`" in answers["engine"]


def test_the_death_of_a_later_worker_ends_the_step_with_its_cause(answers):
    causes = ["worker 1 was killed by signal 9"] * 2 + ["error: training ran out of memory"]
    for (status, log), cause in zip(answers["deaths"], causes, strict=True):
        assert status == 1 and cause in log and "Traceback" not in log


def test_a_checkpoint_is_written_again_after_a_stale_handle(answers):
    assert answers["saves"]


@pytest.mark.parametrize(
    ("gpu", "built", "fits"),
    [
        ((8, 6), ["sm_70", "sm_80"], True),
        ((9, 0), ["sm_70", "sm_80", "sm_86"], False),
        ((12, 0), ["sm_90a", "compute_90"], True),
        ((6, 1), ["sm_70", "sm_100", "compute_120"], False),
    ],
)
def test_a_gpu_is_checked_against_the_code_that_torch_has(gpu, built, fits):
    assert has_code_for(*gpu, built) == fits


def test_the_checks_for_a_gpu_pass_in_a_rehearsal(model_python, tmp_path):
    output = model_python("-m", "tests.gpu", "--rehearse", cwd=tmp_path, env=IN_CHECKOUT)
    report = json.loads((tmp_path / "results/gpu-report.json").read_text())
    assert "5 passed, 0 failed" in output and "rehearsal" in report["machine"]["gpu"]
    assert report["checks"]["speed"]["found"]["batch_tokens: 200"]["ratio"] > 0


def test_without_a_gpu_those_checks_say_so_and_fail():
    output = command("make", "test-gpu", f"INTERPRETER={interpreter_for(Machine())}", cwd=ROOT, status=2)
    assert "there is no GPU" in output
