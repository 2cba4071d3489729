"""The tables that compare seeds and rankings."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sgcl.config.data import Noise
from sgcl.config.systems.rankings import Ranking
from sgcl.corpus.pairs import Pair, read_pairs, write_pairs
from sgcl.metrics.seeds import POOLED, compare_over_seeds, holm, seeds_needed, with_pooled_sets
from sgcl.results.ranking_tables import write_scores
from sgcl.steps.evaluation import compare_rankings, find_noise
from sgcl.steps.ranking import split
from sgcl.steps.text import misalign
from tests.running import table


def test_differences_are_paired_by_seed_and_judged_by_their_interval():
    bleu = {
        "vanilla": [30.0, 34.0, 32.0],
        "steady": [31.0, 35.1, 32.9],
        "erratic": [33.0, 33.0, 34.0],
        "poor": [28.0, 31.9, 30.0],
        "once": [35.0],
    }
    rows = [(system, seed, "news", score) for system, scores in bleu.items() for seed, score in enumerate(scores)]
    summary = pd.DataFrame(rows, columns=["system", "seed", "test_set", "bleu"]).sample(frac=1, random_state=0)
    found = compare_over_seeds(summary).set_index("system")
    assert found.loc["vanilla", ["seeds", "bleu_mean", "bleu_sd"]].tolist() == [3, 32, 2]
    for system in ("steady", "erratic", "poor"):
        interval = stats.ttest_rel(bleu[system], bleu["vanilla"]).confidence_interval()
        assert found.loc[system, ["difference_low", "difference_high"]].tolist() == pytest.approx(interval, abs=0.006)
    assert found.loc["once", "difference"] == 5 and np.isnan(found.loc["once", "difference_low"])
    assert found["verdict"].to_dict() == {
        "vanilla": "baseline",
        "steady": "better than the vanilla, beyond seed noise",
        "erratic": "within seed noise",
        "poor": "worse than the vanilla, beyond seed noise",
        "once": "one seed: cannot be told from seed noise",
    }


def summary_of(bleu, test_set="news"):
    rows = [(name, seed, test_set, score, 50) for name, scores in bleu.items() for seed, score in enumerate(scores)]
    return pd.DataFrame(rows, columns=["system", "seed", "test_set", "bleu", "chrf"])


def test_holms_correction_gives_the_worked_values():
    corrected = holm({"a": 0.01, "b": 0.04, "c": 0.03, "d": 0.005, "e": 0.9})
    assert corrected == pytest.approx({"d": 0.025, "a": 0.04, "c": 0.09, "b": 0.09, "e": 0.9})


def test_a_narrow_lead_counts_alone_but_not_as_the_best_of_several():
    bleu = {"vanilla": [30, 30, 30, 30], "lucky": [30.3, 31, 31.2, 31.5]}
    [p_value] = compare_over_seeds(summary_of(bleu))["p_holm"].dropna()
    assert p_value == pytest.approx(stats.ttest_rel(bleu["lucky"], bleu["vanilla"]).pvalue, abs=1e-4) and p_value < 0.05
    found = compare_over_seeds(summary_of(bleu | dict.fromkeys("abc", (31, 29, 31, 29)))).set_index("system")
    assert found.loc["lucky", "verdict"] == "within seed noise" and found.loc["lucky", "difference_low"] > 0
    assert found.loc["lucky", "seeds_needed"] > 4 and pd.isna(found.loc["a", "seeds_needed"])


def test_the_seeds_needed_are_the_known_ones_and_hold_in_a_simulation():
    # The usual sample sizes of a paired t-test for a small, a medium and a large effect.
    assert [seeds_needed(effect, 1) for effect in (0.2, 0.5, 0.8)] == [199, 34, 15]
    seeds, rng = seeds_needed(1.5, 4), np.random.default_rng(0)
    found = [
        (stats.ttest_1samp(rng.normal(1.5, 1, (n, 20_000)), 0).pvalue < 0.05 / 4).mean() for n in (seeds - 1, seeds)
    ]
    assert found[0] < 0.8 < found[1]


def test_pooling_takes_each_models_mean_over_all_the_test_sets():
    news, talks = {"vanilla": [30, 32], "fixed": [31, 35]}, {"vanilla": [20, 20], "fixed": [23]}
    assert POOLED not in set(with_pooled_sets(summary_of(news))["test_set"])
    scores = with_pooled_sets(pd.concat([summary_of(news), summary_of(talks, "talks")]))
    pooled = scores[scores["test_set"] == POOLED].set_index(["system", "seed"])["bleu"]
    assert pooled.to_dict() == {("vanilla", 0): 25, ("vanilla", 1): 26, ("fixed", 0): 27}


def ranked(folder, ranking, scores):
    lines, output = 2 * np.arange(1, len(scores) + 1), folder / ranking.name / "seed-1/subsets.tsv"
    np.save(folder / "lines.npy", lines)
    write_scores(folder / "scores.tsv", lines, np.array(scores))
    split.main(folder / "scores.tsv", 2, 1, output, ranking)
    return output


def test_agreement_is_spearmans_on_difficulty(tmp_path):
    recovery, length = [90, 70, 70, 30, 20, 10], [3, 9, 4, 5, 9, 12]
    tables = [
        ranked(tmp_path, Ranking(), recovery),
        ranked(tmp_path, Ranking(criterion="length"), length),
        ranked(tmp_path, Ranking(reverse=True), recovery),
    ]
    assert [[row["subset"] for row in table(path)] for path in tables] == [[*"111222"], [*"121122"], [*"222111"]]
    compare_rankings.main(tmp_path, tables, tmp_path / "agreement.tsv")
    first, second, _ = table(tmp_path / "agreement.tsv")
    assert float(first["rank_correlation"]) == pytest.approx(-stats.spearmanr(recovery, length)[0], abs=1e-4)
    assert (first["first"], first["second"], first["same_subset"]) == ("recovery", "length", "0.6667")
    assert (second["rank_correlation"], second["same_subset"]) == ("-1.0", "0.0")


def test_noise_is_counted_among_the_hardest(tmp_path):
    ranking = ranked(tmp_path, Ranking(), [10, 20, 30, 40, 50, 60, 70, 80, 90, 95])
    # Those with 10, 30 and 60, and one that cleaning dropped. They are harder than 7, 6 and 4 of the 7 others.
    (tmp_path / "misaligned").write_text("2\n6\n7\n12\n")
    find_noise.main(tmp_path, tmp_path / "misaligned", [ranking], tmp_path / "noise.tsv")
    [row] = table(tmp_path / "noise.tsv")
    assert list(map(float, list(row.values())[2:])) == pytest.approx([3, 17 / 21, 1 / 3, 2 / 3, 2 / 3], abs=1e-4)


def test_misaligning_moves_just_the_listed_targets_and_loses_none(tmp_path):
    write_pairs(tmp_path / "clean", (Pair(line, f"s{line}", f"t{line}") for line in range(2, 202)))
    listed = []
    for seed in (1, 1, 2):
        misalign.main(tmp_path / "clean", Noise(misaligned="30%", seed=seed), tmp_path / "noisy", tmp_path / "lines")
        pairs = list(read_pairs(tmp_path / "noisy"))
        listed.append(list(map(int, (tmp_path / "lines").read_text().split())))
        assert [pair.line for pair in pairs if pair.target != f"t{pair.line}"] == listed[-1]
        assert all(pair.source == f"s{pair.line}" for pair in pairs) and len({pair.target for pair in pairs}) == 200
    assert len(listed[0]) == 60 and listed[0] == listed[1] != listed[2]
