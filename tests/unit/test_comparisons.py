"""The tables that compare seeds and rankings."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sgcl.config.data import Noise
from sgcl.config.rankings import Ranking
from sgcl.corpus.pairs import Pair, read_pairs, write_pairs
from sgcl.metrics.seeds import compare_over_seeds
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
