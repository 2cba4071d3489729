"""Score every system on some sets, and test it against the vanilla of its seed."""

from itertools import product
from pathlib import Path

import pandas as pd

from sgcl.config.systems.recipes import Recipe
from sgcl.corpus.pairs import read_pairs
from sgcl.metrics.own_metrics import own_columns
from sgcl.metrics.scorer import Scorer
from sgcl.metrics.summary import read_translations, scores_of
from sgcl.results.layout import Run
from sgcl.results.sweeps import own_settings, read_choice
from sgcl.runtime.atomic import atomic_write


def main(
    sets: list[Path],
    seeds: list[int],
    systems: list[str],
    translations: list[Path],
    language: str,
    lowercase: bool,
    output: Path,
    recipes: dict[str, Recipe] | None = None,
    choices: list[Path] = [],  # noqa: B006
    own_metrics: list[str] = [],  # noqa: B006
) -> None:
    """The vanilla comes first among the `systems`. Others may lack the `translations` of some seeds.

    `recipes` and the sweep's `choices` are given where a system's model or training can differ from the vanilla's.
    """
    differing = own_settings((recipes or {}) | {path.parent.name: read_choice(path).recipe for path in choices})
    scorer = Scorer(language, lowercase)
    rows = []
    for corpus, seed, system in product(sets, seeds, systems):
        if (path := output.parent / Run(system, seed).translation(corpus.stem)) not in translations:
            continue
        references = [pair.references for pair in read_pairs(corpus)]
        hypotheses = read_translations(path, len(references))
        if system == "vanilla":
            baseline = hypotheses
        scores = scores_of(scorer, hypotheses, None if system == "vanilla" else baseline, references)
        translation = path.relative_to(output.parent)
        rows.append({"system": system, "seed": seed, "test_set": corpus.stem, **scores, "translation": translation})
        rows[-1] |= {"own_settings": differing.get(system)} if differing else {}
        for metric in own_metrics:
            own, vanilla = (Path(Run(one, seed).sentence_scores(corpus.stem, metric)) for one in (system, "vanilla"))
            rows[-1] |= own_columns(metric, own, None if system == "vanilla" else vanilla)
    with atomic_write(output) as aside:
        pd.DataFrame(rows).to_csv(aside, sep="\t", index=False, float_format="%.5g")
