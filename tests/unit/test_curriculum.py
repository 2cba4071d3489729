import json
import shutil
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcl.config.curriculum import Curriculum
from sgcl.config.systems.system import NAMED_SYSTEMS, System
from sgcl.curriculum.schedules import ScheduleSettings
from sgcl.curriculum.splitting import split_into_subsets
from sgcl.migrations.stored import as_released, completed
from tests.running import ROOT, command

SUBSETS = np.arange(40) % 4 + 1


@given(
    st.lists(st.sampled_from([0.0, 8.61, 100.0]) | st.floats(-500, 100), min_size=9, max_size=80),
    st.integers(2, 9),
    st.integers(0, 2**31 - 1),
)
def test_subsets_are_disjoint_complete_equal_and_ordered(scores, count, seed):
    subsets = split_into_subsets(np.array(scores), count, seed)
    members = [[score for score, subset in zip(scores, subsets, strict=True) if subset == k + 1] for k in range(count)]
    sizes = list(map(len, members))
    assert sum(sizes) == len(scores) and max(sizes) - min(sizes) <= 1
    assert all(min(members[k]) >= max(members[k + 1]) for k in range(count - 1))


def test_ties_are_broken_by_the_seed_and_not_by_position():
    first, again, other = (split_into_subsets(np.zeros(4000), 4, seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    assert abs(np.corrcoef(first, np.arange(4000))[0, 1]) < 0.06


class ScriptedProbe:
    def __init__(self, model_scores=(), pairs=40):
        self.model_scores, self.samples, self.pairs = iter(model_scores), [], pairs
        self.norm, self.bleu, self.step_tokens = 100.0, 0.0, 10

    def recovery(self, pairs):
        self.samples.append(pairs.tolist())
        return next(self.model_scores), 50.0

    def dropout_scores(self, pairs, passes, dropout):
        self.samples.append(pairs.tolist())
        # One pair's scores have twice the scripted variance, and the other's none.
        return np.array([[-3.0, -1.0], [-3.0 + (8 * next(self.model_scores)) ** 0.5, -1.0]])

    def losses(self):
        return np.array(next(self.model_scores))

    def embedding_norm(self):
        return self.norm

    def validation_bleu(self):
        return self.bleu

    def tokens(self):
        return np.full(self.pairs, 5)

    def tokens_per_step(self):
        return self.step_tokens


def follow(schedule, steps, probe=None):
    for step in steps:
        schedule.after_step(step, probe)
    return [(phase.first_step, phase.last_step, phase.ended_by) for phase in schedule.phases]


def test_the_defaults_are_the_papers_schedules():
    assert Curriculum().schedule_of(System(), 300_000).options.phases == [30_000, 30_000, 30_000]
    dynamic = Curriculum().schedule_of(System(schedule="dynamic"), 300_000).options
    assert (dynamic.first_check, dynamic.check_every, dynamic.cap) == (20_000, 10_000, 60_000)


def test_the_fixed_schedule_adds_one_subset_after_each_length():
    schedule = ScheduleSettings(fixed={"phases": [3, 1, 2]}).build(SUBSETS, seed=1)
    opened = []
    for step in range(1, 9):
        opened.append(max(SUBSETS[schedule.open_pairs()]))
        assert len(schedule.open_pairs()) == 10 * opened[-1]
        schedule.after_step(step, None)
    assert opened == [1, 1, 1, 2, 3, 3, 4, 4]


@pytest.mark.parametrize("interrupted_after", [1, 5, 9, 12])
def test_the_dynamic_schedule_needs_wins_in_a_row_within_one_phase(interrupted_after):
    settings = ScheduleSettings(dynamic={"sample": 4, "first_check": 3, "check_every": 2, "wins": 2, "cap": 10})
    # A loss breaks the row, a tie is no win, and a win of the last phase does not count in the next.
    probe = ScriptedProbe([60, 40, 60, 60, 60, 50, 60, 50, 60, 60])
    before, schedule = settings.build(SUBSETS, seed=1), settings.build(SUBSETS, seed=1)
    follow(before, range(1, interrupted_after + 1), probe)
    schedule.restore(before.state())
    course = follow(schedule, range(interrupted_after + 1, 60), probe)
    assert course == [(1, 9, "won"), (10, 19, "cap"), (20, 24, "won"), (25, None, None)]
    assert [check.step for check in schedule.checks] == [3, 5, 7, 9, 12, 14, 16, 18, 22, 24]
    for check, sample in zip(schedule.checks, probe.samples, strict=True):
        assert SUBSETS[sample].tolist() == [check.phase] * 4
    assert probe.samples[0] == probe.samples[3]


def test_any_number_of_subsets_shares_the_same_part_of_the_budget():
    assert Curriculum().schedule_of(System(subsets=7), 1000).options.phases == [50] * 6
    settings = Curriculum().schedule_of(System(schedule="uncertainty", subsets=3, regimen="one-pass"), 1000)
    assert (settings.options.cap, settings.one_pass, settings.restarts) == (300, True, False)
    assert settings.scaled(0.5).options.cap == 150 and settings.scaled(0.5).one_pass


@pytest.mark.parametrize("subsets", [2, 4, 6, 7, 12, 100])
def test_the_dynamic_schedule_can_win_before_its_cap_with_any_number_of_subsets(subsets):
    dynamic = Curriculum(subsets=subsets).schedule_of(System(schedule="dynamic"), 30_000).options
    assert dynamic.first_check + dynamic.check_every < dynamic.cap


def test_the_number_of_subsets_does_not_touch_a_schedule_without_subsets():
    system = NAMED_SYSTEMS["loss-decline"]
    assert Curriculum(subsets=5).schedule_of(system, 1000) == Curriculum().schedule_of(system, 1000)


def test_uncertainty_is_checked_once_a_pass_and_moves_on_without_a_new_low():
    values = [9, 4, 5, 3, 3, 6, 8, 7, 6, 5, 4, 3]
    probe = ScriptedProbe(list(values))
    schedule = ScheduleSettings(uncertainty={"sample": 3, "patience": 2, "cap": 42}).build(SUBSETS, seed=1)
    # A pass over the 10 pairs of phase 1 takes 5 steps. One of phase 2 would take more than a sixth of the cap.
    assert follow(schedule, range(1, 73), probe) == [(1, 30, "settled"), (31, 72, "cap"), (73, None, None)]
    assert [check.step for check in schedule.checks] == [5, 10, 15, 20, 25, 30, 37, 44, 51, 58, 65, 72]
    assert [check.uncertainty for check in schedule.checks] == pytest.approx(values)
    assert SUBSETS[probe.samples[-1]].tolist() == [2] * 3


def begun(settings, probe, vanilla=()):
    """The last pair is the easiest."""
    schedule = ScheduleSettings(**settings).build(np.ones(probe.pairs, int), 1, np.arange(probe.pairs)[::-1], vanilla)
    schedule.begin(probe)
    return schedule


def test_competence_by_time_follows_the_square_root_until_the_vanilla_had_nine_tenths():
    probe = ScriptedProbe(pairs=1000)
    schedule = begun({"competence_time": {}}, probe, [(200, 20), (400, 27), (600, 31), (800, 30)])
    assert schedule.open_pairs().tolist() == list(range(990, 1000))
    assert schedule.competence(100, probe) == pytest.approx(0.500075, abs=1e-6)
    opened = {}
    for step in range(1, 500):
        schedule.after_step(step, probe)
        opened[step] = len(schedule.open_pairs())
    assert [opened[step] for step in (1, 16, 100, 256, 399, 400)] == [50, 200, 500, 800, 990, 1000]
    assert len(schedule.phases) <= 100 and schedule.first_step_of_warmup == 1


def test_the_first_pool_fills_a_step():
    probe = ScriptedProbe(pairs=1000)
    probe.step_tokens = 598
    schedule = begun({"competence_time": {"steps": 100, "power": 1}}, probe)
    assert len(schedule.open_pairs()) == 120 and follow(schedule, range(1, 14), probe)[0] == (1, 13, "competence")


def test_competence_by_norm_weighs_pairs_never_falls_and_ends_at_its_cap():
    probe = ScriptedProbe(pairs=1000)
    before = begun({"competence_norm": {"cap": 3}}, probe)
    probe.norm = 140
    schedule = begun({"competence_norm": {"cap": 3}}, probe)
    schedule.restore(before.state())
    # sqrt(40 * (1 - 0.0001) / (2.5 * 100) + 0.0001)
    assert schedule.competence(1, probe) == pytest.approx(0.400105, abs=1e-6)
    assert schedule.after_step(1, probe) and len(schedule.open_pairs()) == 400
    assert schedule.weights(np.array([600, 900, 996])) == pytest.approx([1, 0.5, 0.1])
    probe.norm = 90
    assert follow(schedule, [2, 3, 4], probe) == [(1, 1, "competence"), (2, 3, "cap"), (4, None, None)]
    assert len(schedule.open_pairs()) == 1000 and schedule.weights(np.array([1])) is None


def test_competence_by_bleu_is_whole_at_nine_tenths_of_the_vanillas():
    probe = ScriptedProbe(pairs=1000)
    schedule, opened = begun({"competence_bleu": {"cap": 99}}, probe, [(1, 35), (2, 30)]), []
    for step, bleu in enumerate([0, 13.5, 10, 27], 1):
        probe.bleu = bleu
        schedule.after_step(step, probe)
        opened.append(len(schedule.open_pairs()))
    assert opened == [200, 600, 600, 1000]


@pytest.mark.parametrize(("reverse", "expected"), [(False, [[1], [0, 3], [0, 2, 3]]), (True, [[2], [1, 2], [0, 1, 2]])])
def test_loss_decline_ranks_by_loss_and_then_by_its_relative_fall(reverse, expected):
    # Falls of 50%, 10%, 25% and 75%. The third phase starts too soon for another scoring.
    probe = ScriptedProbe([[4.0, 1.0, 40.0, 8.0], [2.0, 0.9, 30.0, 2.0]], pairs=4)
    settings = {"fixed": {"phases": [5, 2, 9]}, "loss_decline": {"subsets": 4, "least_interval": 3, "reverse": reverse}}
    schedule, opened = begun(settings, probe), []
    for steps in (range(1, 6), range(6, 8), range(8, 30)):
        opened.append(schedule.open_pairs().tolist())
        state, schedule = schedule.state(), ScheduleSettings(**settings).build(np.ones(4, int), 1)
        schedule.restore(state)
        follow(schedule, steps, probe)
    assert opened == expected and len(schedule.open_pairs()) == 4


@pytest.mark.parametrize(
    ("system", "stored", "scaled"),
    [
        (NAMED_SYSTEMS["fixed"], {"fixed": [100, 100, 100]}, {"fixed": [37, 37, 37]}),
        (
            NAMED_SYSTEMS["dynamic"],
            {"dynamic": {"first_check": 67, "check_every": 33, "cap": 200}},
            {"dynamic": {"first_check": 24, "check_every": 12, "cap": 74}},
        ),
        (
            NAMED_SYSTEMS["competence"],
            {"competence_time": {}, "restarts": False},
            {"competence_time": {}, "restarts": False},
        ),
        (
            NAMED_SYSTEMS["norm"],
            {"competence_norm": {"cap": 600}, "restarts": False},
            {"competence_norm": {"cap": 222}, "restarts": False},
        ),
        (
            NAMED_SYSTEMS["uncertainty"],
            {"uncertainty": {"cap": 200}, "restarts": False},
            {"uncertainty": {"cap": 74}, "restarts": False},
        ),
        (
            NAMED_SYSTEMS["loss-decline"],
            {"competence_bleu": {"cap": 600}, "loss_decline": {"least_interval": 50, "subsets": 4}, "restarts": False},
            {"competence_bleu": {"cap": 222}, "loss_decline": {"least_interval": 18, "subsets": 4}, "restarts": False},
        ),
        (NAMED_SYSTEMS["random-order"], {"fixed": [100, 100, 100]}, {"fixed": [37, 37, 37]}),
        (NAMED_SYSTEMS["hardest-first"], {"fixed": [100, 100, 100]}, {"fixed": [37, 37, 37]}),
        (NAMED_SYSTEMS["restarts-only"], {"fixed": [100, 100, 100]}, {"fixed": [37, 37, 37]}),
        (NAMED_SYSTEMS["filtered"], {"filter": {}, "restarts": False}, {"filter": {}, "restarts": False}),
        (
            System(criterion="loss-decline", subsets=3, reverse=True, restarts=False),
            {
                "fixed": [150, 150],
                "loss_decline": {"least_interval": 50, "subsets": 3, "reverse": True},
                "restarts": False,
            },
            {
                "fixed": [55, 55],
                "loss_decline": {"least_interval": 18, "subsets": 3, "reverse": True},
                "restarts": False,
            },
        ),
        (
            System(schedule="dynamic", subsets=7, regimen="one-pass"),
            {"dynamic": {"first_check": 33, "check_every": 17, "cap": 100}, "one_pass": True},
            {"dynamic": {"first_check": 12, "check_every": 6, "cap": 37}, "one_pass": True},
        ),
        (System(phases=[5, "1%", 7]), {"fixed": [5, 10, 7]}, {"fixed": [1, 3, 2]}),
    ],
)
def test_a_schedule_is_recognised_in_the_form_that_named_released_checkpoint_folders(system, stored, scaled):
    """Compared as text, because 60 and 60.0 are equal but hash differently."""
    read = ScheduleSettings.model_validate(completed("schedule_settings", stored))
    settings = [Curriculum().schedule_of(system, 1000), read, read.scaled(0.37)]
    released = [as_released("schedule_settings", one.all_values()) for one in settings]
    assert json.dumps(released) == json.dumps([stored, stored, scaled])


def test_the_vanilla_has_no_settings_and_opens_all_pairs():
    vanilla = ScheduleSettings.model_validate_json("{}")
    assert vanilla.non_default_values() == vanilla.scaled(0.5).non_default_values() == {}
    assert not (vanilla.opens_shares or vanilla.traits.follows_vanillas_bleu or vanilla.traits.needs_guide_translations)
    assert len(vanilla.build(SUBSETS, seed=1).open_pairs()) == 40


def test_each_schedule_says_what_it_needs():
    settings = {name: Curriculum().schedule_of(system, 1000) for name, system in NAMED_SYSTEMS.items()}
    assert [name for name, one in settings.items() if one.traits.needs_guide_translations] == ["dynamic"]
    assert [name for name, one in settings.items() if one.traits.follows_vanillas_bleu] == [
        "competence",
        "loss-decline",
    ]
    shares = [name for name, one in settings.items() if one.opens_shares]
    assert shares == ["competence", "norm", "loss-decline", "filtered", "cleaned", "repaired"]


USING_THE_ADDITIONS = """
import json, pkgutil, sys
from sgcl.config.experiment import Experiment

experiment = Experiment(
    name="x",
    data={"source": "en", "target": "de", "synthetic": {}},
    training={"steps": 100},
    own_systems={"mine": {"criterion": "subwords", "schedule": "doubling"}},
    curriculum={"doubling": {"first": "4%"}},
)
settings = experiment.recipes.of("mine").schedule
slow_imports = sorted({"numpy", "scipy", "torch"} & set(sys.modules))

import numpy as np
from sgcl.curriculum.criteria import TEXT_CRITERIA
from sgcl.curriculum.criteria.sentences import Sentences

stored = type(settings).model_validate_json(json.dumps(settings.non_default_values()))
schedule = stored.scaled(0.5).build(np.arange(1, 5), 1)
changes = [step for step in range(1, 50) if schedule.after_step(step, None)]
scores = pkgutil.resolve_name(TEXT_CRITERIA["subwords"])(Sentences(np.zeros(5), np.array([3, 2]), np.ones(1)))
print(json.dumps([slow_imports, settings.non_default_values(), changes, scores.tolist()]))
"""


CRITERION = """\
import numpy as np

from sgcl.curriculum.criteria.sentences import Sentences


def subwords(sentences: Sentences) -> np.ndarray:
    return sentences.sizes - 1
"""
SCHEDULE = '''\
from sgcl.curriculum.probe import Probe
from sgcl.curriculum.schedules.base import Schedule, ScheduleOptions, Setup
from sgcl.curriculum.schedules.by_subsets import BySubsets
from sgcl.schema import StepCount


class Doubling(ScheduleOptions):
    by_subsets = True
    lengths = ("first",)
    first: StepCount = 0.05
    """The length of the first phase."""

    def build(self, setup: Setup) -> Schedule:
        return DoublingSchedule(self, setup)


class DoublingSchedule(BySubsets):
    def _reason_to_move_on(self, step: int, steps_in_phase: int, probe: Probe) -> str | None:
        return "length" if steps_in_phase >= self.options.first * 2 ** (self.current.phase - 1) else None
'''


def test_a_new_criterion_and_a_new_schedule_each_take_one_file_and_one_line(tmp_path):
    shutil.copytree(ROOT / "sgcl", tmp_path / "sgcl", ignore=shutil.ignore_patterns("__pycache__"))
    additions = ("criteria", "subwords", "subwords", CRITERION), ("schedules", "doubling", "Doubling", SCHEDULE)
    for package, name, member, code in additions:
        folder, line = tmp_path / "sgcl/curriculum" / package, f'"{name}": "sgcl.curriculum.{package}.{name}:{member}",'
        (folder / f"{name}.py").write_text(code)
        (folder / "__init__.py").write_text(
            (folder / "__init__.py").read_text().replace("\n}\n", f"\n    {line}\n}}\n", 1)
        )
    slow_imports, stored, changes, scores = json.loads(command(sys.executable, "-c", USING_THE_ADDITIONS, cwd=tmp_path))
    assert slow_imports == []
    assert stored == {"doubling": {"first": 4}, "restarts": False}
    assert changes == [2, 6, 14] and scores == [2, 1]
