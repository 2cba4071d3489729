"""Which guides, scores and rankings an experiment has, and which files each rests on."""

from sgcl.config.experiment import GUIDE_PREFIX, Experiment
from sgcl.config.systems.guides import EARLY_GUIDES, Guide
from sgcl.config.systems.rankings import BY_LOSS, Ranking
from sgcl.config.text import Text
from sgcl.results import layout
from sgcl.results.layout import Run

RECOVERY, LENGTH, AUDIT = Ranking(), Ranking(criterion="length"), Ranking(criterion="audit")


class Ordering:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self.rankings = list(dict.fromkeys([RECOVERY, LENGTH, AUDIT, *experiment.rankings_of(experiment.seeds[0])]))

    def own_guide(self, guide: str) -> Guide:
        """The user's files. A guide that is trained here has none."""
        given = self._experiment.guides.get(guide)
        return given if given and not given.is_trained_here else Guide.model_construct()

    def scope(self, guide: str, seed: int) -> str:
        return layout.seed_scope(seed) if self.is_trained(guide) else layout.ALL_SEEDS

    def is_trained(self, guide: str) -> bool:
        return not (self.own_guide(guide).is_given or self._experiment.is_untouched(guide))

    def training_of(self, guide: str, seed: int) -> Run:
        """The training that a guide's weights come from."""
        return Run(GUIDE_PREFIX + guide if guide in self._experiment.guides else layout.VANILLA, seed)

    def weights(self, guide: str, seed: int) -> str:
        if self._experiment.is_untouched(guide):
            return layout.START_WEIGHTS
        if guide in EARLY_GUIDES:
            return layout.early_weights(guide, self.scope(guide, seed))
        return self.training_of(guide, seed).weights

    def decoded(self, guide: str, seed: int) -> list[str]:
        shards = self._experiment.recovery.shards
        names = [f"shard-{shard}-of-{shards}" for shard in range(1, shards + 1)]
        names = ["translations"] if self.own_guide(guide).translations else names
        return [layout.decoded(guide, self.scope(guide, seed), f"{name}.pairs") for name in names]

    def text(self, guide: str) -> Text:
        own, text = self.own_guide(guide), self._experiment.text
        return own.text or (text.model_copy(update={"pieces": False}) if own.codes else text)

    def scores_folder(self, ranking: Ranking, seed: int) -> str:
        guide = self._experiment.guide_of(ranking)
        scope = self.scope(guide, seed) if ranking.criterion in ("recovery", *BY_LOSS, "random") else layout.ALL_SEEDS
        return layout.scores_folder(ranking.scores_name, scope, guide)

    def scores(self, ranking: Ranking, seed: int) -> str:
        return f"{self.scores_folder(ranking, seed)}/scores.tsv"

    def recovered(self, ranking: Ranking, seed: int) -> str:
        """The guide's translations as plain text, each beside its source and reference."""
        return f"{self.scores_folder(ranking, seed)}/translations.pairs"

    def recovery_behind(self, system: str) -> Ranking | None:
        """A schedule may compare with a guide's translations, whatever the criterion."""
        ranking = self._experiment.ranking_of(system)
        if ranking and ranking.criterion == "recovery":
            return ranking
        return RECOVERY if self._experiment.recipes.of(system).schedule.traits.needs_guide_translations else None

    def tables_to_compare(self) -> list[str]:
        """Length is always among them. A ranking that only reverses another tells nothing new."""
        tables = []
        for seed in self._experiment.seeds:
            used = self._experiment.rankings_of(seed)
            telling = [one for one in used if not one.reverse or one.model_copy(update={"reverse": False}) not in used]
            tables += [layout.subsets(ranking.name, seed) for ranking in dict.fromkeys([*telling, LENGTH]) if used]
        return tables
