"""Where the files of each guide and ranking lie. Those of the paper's own ranking have the shortest paths."""

import json
from typing import Any

from sgcl.config.curriculum import Scoring
from sgcl.config.experiment import GUIDE_PREFIX, Experiment
from sgcl.config.guides import EARLY_GUIDES, Guide
from sgcl.config.rankings import Ranking
from sgcl.config.text import Text
from sgcl.plan.parameters import Unrecorded, recorded

RECOVERY, LENGTH = Ranking(), Ranking(criterion="length")
ALL_SEEDS = "all-seeds"


class Ordering:
    """A scope is `seed-N`, or `all-seeds` for what no seed changes, and so is computed once."""

    def __init__(self, experiment: Experiment, checksums: dict[str, str]) -> None:
        self._experiment, self._checksums = experiment, checksums
        used = [RECOVERY, LENGTH, *experiment.rankings_of(experiment.seeds[0])]
        self.rankings = {ranking.name: ranking for ranking in used}
        self.scorings = {ranking.scores_name: _unsplit(ranking) for ranking in used}

    def scorings_by(self, *criteria: str) -> list[str]:
        return [name for name, ranking in self.scorings.items() if ranking.criterion in criteria]

    def guides_with(self, *keys: str) -> list[str]:
        return [name for name, guide in self._experiment.guides.items() if any(getattr(guide, key) for key in keys)]

    def own_guide(self, guide: str) -> Guide:
        """The user's files, of which a guide that is trained here has none."""
        given = self._experiment.guides.get(guide)
        return given if given and not given.is_trained_here else Guide.model_construct()

    def scope(self, guide: str, seed: int | str) -> str:
        return ALL_SEEDS if self.own_guide(guide).files else f"seed-{seed}"

    def weights(self, guide: str, scope: str) -> str:
        if guide in EARLY_GUIDES:
            return f"guides/{guide}/{scope}/weights"
        return f"models/{'' if guide == 'vanilla' else GUIDE_PREFIX}{guide}/{scope}/weights"

    def decoded(self, guide: str, scope: str) -> list[str]:
        shards = self._experiment.recovery.shards
        if self.own_guide(guide).translations:
            return [f"decoded/{guide}/{scope}/translations.pairs"]
        folder = f"decoded/{scope}" if guide == "vanilla" else f"decoded/{guide}/{scope}"
        return [f"{folder}/shard-{shard}-of-{shards}.pairs" for shard in range(1, shards + 1)]

    def sources(self, guide: str) -> str:
        own = self.own_guide(guide)
        return f"guides/{guide}/sources.pairs" if own.codes or own.sentencepiece else "bpe/train.pairs"

    def model_made_here(self, guide: str, scope: str) -> list[str]:
        if self.own_guide(guide).files:
            return []
        plain = self._experiment.recovery.engine == "fairseq"
        return [self.weights(guide, scope) if plain else f"decoded/{guide}/{scope}/ctranslate2"]

    def model(self, guide: str, scope: str) -> Unrecorded:
        own = self.own_guide(guide)
        return Unrecorded(own.fairseq or own.ctranslate2 or self.model_made_here(guide, scope)[0])

    def engine(self, guide: str) -> str:
        own, engine = self.own_guide(guide), self._experiment.recovery.engine
        return "fairseq" if own.fairseq else "ctranslate2" if own.ctranslate2 and engine == "fairseq" else engine

    def text(self, guide: str) -> Text:
        return self.own_guide(guide).text or self._experiment.text

    def guide_content(self, guide: str) -> str:
        """What decides a guide of the user's. Its files count by their content."""
        own = self.own_guide(guide)
        # A dictionary may have appeared since the plan was frozen.
        known = {key: str(file) for key, file in own.files.items() if str(file) in self._checksums}
        checksums = {key: self._checksums[file][:16] for key, file in known.items()}
        return json.dumps(own.changed() | checksums, sort_keys=True)

    def file_content(self, ranking: Ranking) -> str:
        return f"{self._checksums[str(ranking.file)][:16]} in {ranking.encoding}"

    def guide_of(self, scoring: str) -> str:
        return self._experiment.guide_of(self.scorings[scoring])

    def recovery_settings(self, scoring: str) -> str:
        recovery, written = self._experiment.recovery, self.own_guide(self.guide_of(scoring)).written
        metric = self.scorings[scoring].metric or recovery.metric
        return recorded(Scoring(metric=metric, smoothing=recovery.smoothing, written=written))

    def scores_folder(self, ranking: Ranking, seed: int | str) -> str:
        guide = self._experiment.guide_of(ranking)
        if ranking.criterion == "recovery" and guide == "vanilla" and ranking.scores_name == RECOVERY.name:
            return f"recovery/seed-{seed}"
        scope = self.scope(guide, seed) if ranking.criterion in ("recovery", "loss", "random") else ALL_SEEDS
        return f"scores/{ranking.scores_name}/{scope}"

    def scores(self, ranking: Ranking, seed: int | str) -> str:
        return f"{self.scores_folder(ranking, seed)}/scores.tsv"

    def subsets(self, system: str, seed: int | str) -> list[str]:
        ranking = self._experiment.ranking_of(system)
        return [subsets_table(ranking, seed)] if ranking else []

    def recovery_behind(self, system: str) -> Ranking | None:
        """The dynamic schedule compares with a guide's translations, whatever the criterion."""
        ranking = self._experiment.ranking_of(system)
        if ranking and ranking.criterion == "recovery":
            return ranking
        return RECOVERY if self._experiment.schedule_of(system).needs_guide_translations else None

    def recovered(self, system: str, seed: int | str) -> list[str]:
        ranking = self.recovery_behind(system)
        return [f"{self.scores_folder(ranking, seed)}/translations.pairs"] if ranking else []

    def tables_to_compare(self) -> list[str]:
        """Length is always among them. A ranking that only turns another round tells nothing new."""
        tables = []
        for seed in self._experiment.seeds:
            used = self._experiment.rankings_of(seed)
            telling = [one for one in used if not one.reverse or one.model_copy(update={"reverse": False}) not in used]
            tables += [subsets_table(ranking, seed) for ranking in dict.fromkeys([*telling, LENGTH]) if used]
        return tables

    def basis(self, system: str) -> dict[str, Any]:
        """What a system's order rests on, under the keys that users know."""
        experiment, basis = self._experiment, dict[str, Any]()
        ranking, recovery = experiment.ranking_of(system), self.recovery_behind(system)
        if recovery:
            basis["recovery"] = {key: value for key, value in experiment.recovery.changed().items() if key != "shards"}
            if self.own_guide(guide := experiment.guide_of(recovery)).files:
                basis["guides"] = {guide: json.loads(self.guide_content(guide))}
        if ranking and ranking != RECOVERY:
            basis["ranking"] = ranking.changed() | ({"file": self.file_content(ranking)} if ranking.file else {})
        return basis


def subsets_table(ranking: Ranking, seed: int | str) -> str:
    return f"rankings/{ranking.name}/seed-{seed}/subsets.tsv"


def _unsplit(ranking: Ranking) -> Ranking:
    return ranking.model_copy(update={"reverse": False, "subsets": None})
