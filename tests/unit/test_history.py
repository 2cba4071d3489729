"""What a training concludes from its validations."""

import pytest

from sgcl.nmt.training.history import History


@pytest.mark.parametrize(("last", "is_rising"), [(25.0, True), (20.0, False), (10.0, False)])
def test_a_training_that_ends_still_improving_is_recognised(last, is_rising):
    scores = [5.0, 15.0, 20.0, 19.0, last]
    history = History(validations=[{"step": 10 * n, "phase": 1, "bleu": bleu} for n, bleu in enumerate(scores, 1)])
    assert history.still_improving() == is_rising


def test_the_best_steps_by_either_metric_are_kept():
    scores = [(1, 30), (3, 10), (2, 20), (0, 0)]
    rows = [{"step": step, "bleu": bleu, "chrf": chrf} for step, (bleu, chrf) in enumerate(scores, 1)]
    history = History(validations=rows)
    assert (history.best_steps(2), history.best_steps(2, "chrf"), history.kept_steps(1)) == ([2, 3], [1, 3], {1, 2})
    # A training that an earlier release began has not kept the weights that chrF would have chosen.
    del rows[0]["chrf"]
    assert history.kept_steps(1) == {2}
