"""Which pairs a training gets: by their corpora's weights, by a filter, and by the audit."""

from types import SimpleNamespace

import numpy as np
import pytest

from sgcl.config.curriculum import Curriculum
from sgcl.config.systems.system import NAMED_SYSTEMS
from sgcl.curriculum.probe import NewTargets
from sgcl.curriculum.schedules.filtering import kept_by_filter
from sgcl.curriculum.weighting import weighted_pass


@pytest.mark.parametrize("heavy", [0.001, 0.4, 3, 1000])
def test_after_any_number_of_passes_each_pair_is_within_one_of_its_share(heavy):
    pairs, weights = np.arange(0, 200, 2), np.repeat([1, heavy], [90, 10]).astype(np.float32)
    counts = np.zeros(200)
    for number in range(30):
        counts += np.bincount(weighted_pass(pairs, weights, [1, 1], number), minlength=200)
        assert abs(counts[pairs] - (number + 1) * 100 * weights / weights.sum()).max() < 1.001
    assert not counts[1::2].any()


@pytest.mark.parametrize("drop", [0.001, 0.1, 0.5, 0.999])
def test_a_filter_drops_the_hardest_of_the_pairs_that_are_not_trusted(drop):
    rng = np.random.default_rng(1)
    for share in (0, 0.3, 0.8, 1):
        ranks, trusted = rng.permutation(50), rng.random(50) < share
        hardest = [pair for pair in np.argsort(-ranks) if not trusted[pair]][: min(49, round(50 * drop))]
        assert set(np.flatnonzero(~kept_by_filter(ranks, drop, trusted))) == set(hardest)


def test_a_repair_judges_the_doubtful_pairs_within_their_corpus_and_translates_sound_sources():
    columns = {"corpus": int, "noise": float, "cut": float, "keep": bool, "trusted": bool, "sound_source": bool}
    verdicts = np.zeros(400, list(columns.items()))
    verdicts["corpus"][200:], verdicts["cut"], verdicts["noise"], verdicts["sound_source"] = 1, 0.5, 0.001, True
    # Sound but suspected; bad but passed; certainly bad, twice; bad but trusted; and suspected in the other domain.
    verdicts["noise"][[0, 1, 2, 3, 4, 200]] = 0.6, 0.4, 0.999, 0.999, 0.4, 0.6
    verdicts["keep"], verdicts["sound_source"][3], verdicts["trusted"][4] = verdicts["noise"] < 0.5, False, True
    loss = np.random.default_rng(1).normal(2 + 3 * verdicts["corpus"], 0.3)
    loss[[0, 1, 2, 4, 200]] = 2, 5, 2, 5, 5
    probe = SimpleNamespace(
        fit=lambda pairs: (loss[pairs], 8 - loss[pairs]),
        new_targets=lambda pairs, share: NewTargets(pairs, np.full(len(pairs), 2), np.ones(len(pairs))),
    )
    settings = Curriculum().schedule_of(NAMED_SYSTEMS["repaired"], 100)
    schedule, resumed = (settings.build(np.ones(400), 1, verdicts=verdicts) for _ in range(2))
    assert set(range(400)) - set(schedule.open_pairs()) == {0, 2, 3, 200}
    assert [step for step in range(1, 100) if schedule.after_step(step, probe)] == [settings.options.at]
    resumed.restore(schedule.state())
    for one in (schedule, resumed):
        assert set(range(400)) - set(one.open_pairs()) == {3} and one.new_targets.pairs.tolist() == [1, 2]
        assert one.tables()["repair"] == {"judged_again": 3, "taken_back": 2, "newly_dropped": 1, "translated": 2}
        assert one.first_step_of_warmup == 1
