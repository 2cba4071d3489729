"""What a training concludes from its validations."""

import pytest

from sgcl.nmt.training.history import History


@pytest.mark.parametrize(("last", "is_rising"), [(25.0, True), (20.0, False), (10.0, False)])
def test_a_training_that_ends_still_improving_is_recognised(last, is_rising):
    scores = [5.0, 15.0, 20.0, 19.0, last]
    history = History(validations=[{"step": 10 * n, "phase": 1, "bleu": bleu} for n, bleu in enumerate(scores, 1)])
    assert history.still_improving() == is_rising
