"""The choice of length and precision, for stand-in models whose behaviour under each choice is known."""

import random
from types import SimpleNamespace

import pytest
import sacrebleu

from sgcl.config.decoding import Decoding
from sgcl.config.evaluation import Evaluation
from sgcl.metrics.scorer import Scorer
from sgcl.steps.ranking import decode_shard
from sgcl.translate.tuning import Tuner

rng = random.Random(1)
REFERENCES = [["".join(rng.choices("abcdefghij", k=5)) for _ in range(rng.randint(16, 24))] for _ in range(600)]


def tuned(model, gpus=0, needs_fairseq=False, **settings):
    """`model` gives the words of a line from its number and the decoding. Returns the decodings of all lines too."""
    asked = []

    def translate(decoding, numbers):
        asked.extend([decoding] * len(numbers))
        return [" ".join(model(number, decoding)) for number in numbers]

    checkpoints = SimpleNamespace(search=lambda decoding, _: decoding, needs_fairseq=needs_fairseq)
    references = [(" ".join(words),) for words in REFERENCES]
    tuner = Tuner(checkpoints, SimpleNamespace(gpus=gpus), translate, references, Scorer("de"))
    decoding = tuner.tuned(Evaluation(**settings), Decoding())
    return decoding, tuner.lines(decoding), asked


def lengthened(model, metric="chrf"):
    return tuned(model, metric=metric, tune_length=True, precision="float32")


def stopping_at(share_for):
    def model(number, decoding):
        words = REFERENCES[number]
        return (words * 9)[: round(len(words) * share_for(-decoding.end_bias, number))]

    return model


def length_of(lines):
    return sum(len(line.split()) for line in lines) / sum(map(len, REFERENCES))


@pytest.mark.parametrize("metric", ["bleu", "chrf"])
@pytest.mark.parametrize("growth", [1.09, 1.14, 1.25])
def test_a_model_that_stops_early_comes_within_a_tenth_of_the_references(metric, growth):
    decoding, lines, asked = lengthened(stopping_at(lambda push, _: 0.6 * growth**push), metric)
    assert decoding.tuned_for == metric and decoding.end_bias < 0 and 0.9 <= length_of(lines) <= 1.1
    assert sacrebleu.corpus_bleu(lines, [list(map(" ".join, REFERENCES))]).score > 85
    assert len(asked) <= 2.5 * len(REFERENCES)


def test_the_limit_holds_on_the_whole_set_where_the_sample_misleads():
    _, lines, _ = lengthened(stopping_at(lambda push, number: 0.6 * (1.25 if number % 3 else 1.135) ** push))
    assert 0.7 < length_of(lines) <= 1.1


def test_a_model_of_the_right_length_is_left_alone_at_no_cost():
    decoding, _, asked = lengthened(stopping_at(lambda push, _: 0.97 + push / 200))
    assert decoding == Decoding(tuned_for="chrf") and len(asked) == len(REFERENCES)


def test_a_gain_within_noise_is_not_taken():
    decoding, _, _ = lengthened(stopping_at(lambda push, number: 0.7 if push and number == 0 else 0.6))
    assert not decoding.end_bias and not decoding.no_repeat


def test_chrf_is_not_bought_with_bleu():
    def model(number, decoding):
        # All the words in the wrong order have more of the characters' n-grams, and none of the words'.
        return REFERENCES[number][::-1] if decoding.end_bias else REFERENCES[number][:8]

    decoding, lines, _ = lengthened(model)
    references = [list(map(" ".join, REFERENCES))]
    reordered = [" ".join(words[::-1]) for words in REFERENCES]
    assert sacrebleu.corpus_chrf(reordered, references).score > sacrebleu.corpus_chrf(lines, references).score + 5
    assert not decoding.end_bias


@pytest.mark.parametrize(("gpus", "processor", "quick"), [(0, "cpu", "int8"), (1, "gpu", "float16")])
@pytest.mark.parametrize(("spoilt", "is_taken"), [(1, True), (2, False)])
def test_the_quick_precision_may_cost_a_fifth_of_a_point(gpus, processor, quick, spoilt, is_taken):
    def model(number, decoding):
        is_spoilt = decoding.precision_on(processor) == quick and number < spoilt
        return ["x"] * len(REFERENCES[number]) if is_spoilt else REFERENCES[number]

    decoding, lines, _ = tuned(model, gpus)
    assert decoding.precisions == {processor: quick if is_taken else "float32"}
    assert sacrebleu.corpus_bleu(lines, [list(map(" ".join, REFERENCES))]).score >= 99.8


def test_fairseq_on_a_cpu_has_no_quicker_precision_to_check():
    decoding, _, asked = tuned(lambda number, _: REFERENCES[number], needs_fairseq=True)
    assert decoding == Decoding() and len(asked) == len(REFERENCES)


@pytest.mark.parametrize(
    ("gpus", "engine", "differing", "expected"),
    [
        (1, "ctranslate2-float16", 5, "float16"),
        (1, "ctranslate2-float16", 20, "float32"),
        (0, "ctranslate2-float16", 0, "float32"),
        (1, "ctranslate2", 0, "float32"),
    ],
)
def test_a_guide_decodes_in_float16_only_on_a_gpu_and_where_it_agrees(
    monkeypatch, tmp_path, gpus, engine, differing, expected
):
    used = []

    def beam_search(folder, device, beam, precision="float32"):
        def search(sources):
            used.append(precision)
            return [[["?"] if precision == "float16" and int(one[0]) < differing else one] for one in sources]

        return search

    monkeypatch.setattr("sgcl.nmt.decoding.ct2_engine.beam_search", beam_search)
    (corpus := tmp_path / "train.pairs").write_text("".join(f"{n + 1}\t{n}\tx\n" for n in range(100)))
    decode_shard.main(corpus, tmp_path, engine, 1, 1, gpus, 1, tmp_path / "out.pairs")
    assert used[-1] == expected
    assert (tmp_path / "out.pairs").read_text().count("?") == differing * (expected == "float16")
