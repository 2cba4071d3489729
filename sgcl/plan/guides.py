"""What each guide reads, and what decides its translations of the training set."""

import re
from typing import Any

from sgcl.config.text import Text
from sgcl.plan.plan import Plan
from sgcl.results import layout


class Guides:
    """A `decoding` is a guide's folder below `decoded/`, such as `seed-1` or `small/seed-1`."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._experiment, self._ordering = plan, plan.experiment, plan.ordering

    def given_as(self, *keys: str) -> list[str]:
        """The user's own guides that have one of these keys."""
        return [name for name, guide in self._experiment.guides.items() if any(getattr(guide, key) for key in keys)]

    @property
    def decodings(self) -> str:
        """The pattern for those of the guides whose weights lie in the results folder."""
        names = [*self._experiment.built_in_guides, *self._experiment.guides]
        scopes = {True: r"seed-\d+", False: layout.ALL_SEEDS}
        here = (name for name in names if not self._ordering.own_guide(name).is_given)
        return "|".join(layout.of_guide(re.escape(name), scopes[self._ordering.is_trained(name)]) for name in here)

    def weights(self, decoding: str) -> str:
        guide, _, scope = decoding.rpartition("/")
        return self._ordering.weights(guide or layout.VANILLA, layout.seed_of(scope))

    def model(self, decoding: str) -> str:
        """In the form that the engine reads."""
        is_converted = self._experiment.recovery.engine != "fairseq"
        return f"decoded/{decoding}/ctranslate2" if is_converted else self.weights(decoding)

    def engine(self, guide: str) -> str:
        own, engine = self._ordering.own_guide(guide), self._experiment.recovery.engine
        return "fairseq" if own.fairseq else "ctranslate2" if own.ctranslate2 and engine == "fairseq" else engine

    @property
    def ctranslate2_engines(self) -> list[str]:
        """Those that the experiment decodes with, in this run or in a later one."""
        experiment = self._experiment
        rankings = [*experiment.rankings_of(experiment.seeds[0]), *experiment.audit_signals]
        rankings += filter(None, map(self._ordering.recovery_behind, experiment.curricula))
        used = {experiment.guide_of(ranking) for ranking in rankings if ranking.criterion == "recovery"}
        engines = set(map(self.engine, used - set(self.given_as("transformers", "translations"))))
        has_one_checkpoint = experiment.training.minutes or experiment.training.keep_best == 1
        if has_one_checkpoint or experiment.evaluation.checkpoints == "average":
            engines.add(experiment.evaluation.engine)
        return sorted(engines - {"fairseq"})

    def sources(self, guide: str) -> str:
        has_own_subwords = guide in self.given_as("codes", "sentencepiece")
        return layout.guide_sources(guide) if has_own_subwords else layout.subwords("train")

    def own_files(self, guide: str) -> dict[str, str]:
        return self._plan.own_files(*self._experiment.guides[guide].files.values())

    def content(self, guide: str) -> dict[str, Any]:
        """What decides a guide of the user's. Its files count by their content, and trusting it changes nothing."""
        own, checksums = self._experiment.guides[guide], self._plan.checksums
        if own.transformers:
            model = self._plan.content_of_model(own.transformers)
            return {f"guides.{guide}": {"prefix": own.prefix, "languages": own.languages, "transformers": model}}
        # A dictionary may have appeared beside it since the checksums were taken.
        known = {key: checksums[str(file)][:16] for key, file in own.files.items() if str(file) in checksums}
        return {f"guides.{guide}": own.all_values() | known | {"trusted": False}}

    def text_settings(self, guide: str) -> dict[str, Any]:
        """transformers reads the raw text."""
        if self._experiment.guides[guide].transformers:
            return {"text": Text(reversible=False)}
        return self.content(guide) | {"text": self._ordering.text(guide)}
