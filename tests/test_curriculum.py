import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcl.config.curriculum import Curriculum, Dynamic, Pace
from sgcl.curriculum.schedules import schedule_for
from sgcl.curriculum.splitting import split_into_subsets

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
    def __init__(self, model_scores):
        self.model_scores, self.samples = iter(model_scores), []

    def recovery(self, pairs):
        self.samples.append(pairs.tolist())
        return next(self.model_scores), 50.0


def follow(schedule, steps, probe=None):
    for step in steps:
        schedule.after_step(step, probe)
    return [(phase.first_step, phase.last_step, phase.ended_by) for phase in schedule.phases]


def test_the_defaults_are_the_papers_schedules():
    assert Curriculum().pace("fixed", 300_000).fixed == [30_000, 30_000, 30_000]
    dynamic = Curriculum().pace("dynamic", 300_000).dynamic
    assert (dynamic.first_check, dynamic.check_every, dynamic.cap) == (20_000, 10_000, 60_000)


def test_the_fixed_schedule_adds_one_subset_after_each_length():
    schedule = schedule_for(Pace(fixed=[3, 1, 2]), SUBSETS, seed=1)
    opened = []
    for step in range(1, 9):
        opened.append(max(SUBSETS[schedule.open_pairs()]))
        assert len(schedule.open_pairs()) == 10 * opened[-1]
        schedule.after_step(step, None)
    assert opened == [1, 1, 1, 2, 3, 3, 4, 4]


@pytest.mark.parametrize("interrupted_after", [1, 5, 9, 12])
def test_the_dynamic_schedule_needs_wins_in_a_row_within_one_phase(interrupted_after):
    pace = Pace(dynamic=Dynamic(sample=4, first_check=3, check_every=2, wins=2, cap=10))
    # A loss breaks the row, a tie is no win, and a win of the last phase does not count in the next.
    probe = ScriptedProbe([60, 40, 60, 60, 60, 50, 60, 50, 60, 60])
    before, schedule = schedule_for(pace, SUBSETS, seed=1), schedule_for(pace, SUBSETS, seed=1)
    follow(before, range(1, interrupted_after + 1), probe)
    schedule.restore(before.state())
    course = follow(schedule, range(interrupted_after + 1, 60), probe)
    assert course == [(1, 9, "won"), (10, 19, "cap"), (20, 24, "won"), (25, None, None)]
    assert [check.step for check in schedule.checks] == [3, 5, 7, 9, 12, 14, 16, 18, 22, 24]
    for check, sample in zip(schedule.checks, probe.samples, strict=True):
        assert SUBSETS[sample].tolist() == [check.phase] * 4
    assert probe.samples[0] == probe.samples[3]
