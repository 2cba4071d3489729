"""A whole experiment, and the checks that span its sections."""

import re
from typing import Any

from pydantic import field_validator, model_validator

from sgcl.config.fine_tuning import check_fine_tuning
from sgcl.config.mert import DISTILLED, FEATURE_NAMES, label_of
from sgcl.config.section import plainly_spelt, refusal
from sgcl.config.sections import GUIDE_PREFIX, SYSTEMS, Sections
from sgcl.config.start import PRETRAINED
from sgcl.config.systems.rankings import BY_LOSS, METRICS, WITHOUT_TABLE, Ranking
from sgcl.config.systems.recipes import Recipes
from sgcl.config.systems.system import AUDITED_SYSTEMS
from sgcl.errors import suggestion


class Experiment(Sections):
    @property
    def recipes(self) -> Recipes:
        return Recipes(self)

    def rankings_of(self, seed: int) -> list[Ranking]:
        """The distinct rankings that this seed needs."""
        used = [ranking for system in self.systems_of(seed) for ranking in self.recipes.rankings(system)]
        more = map(self._without_defaults, self.also_rank) if seed == self.seeds[0] else []
        return list(dict.fromkeys([*used, *more]))

    @model_validator(mode="before")
    @classmethod
    def _guides_inherit(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and isinstance(given.get("guides"), dict)):
            return given

        def completed(guide: Any) -> Any:
            if not isinstance(guide, dict):
                return guide
            keys = [key for key in ("model", "training", "text") if isinstance(guide.get(key), dict)]
            guide = guide | {key: given[key] | guide[key] for key in keys if isinstance(given.get(key), dict)}
            # A guide's `text` goes with codes of subword-nmt.
            return guide | {"text": guide["text"] | {"pieces": False}} if "text" in keys else guide

        return given | {"guides": {name: completed(guide) for name, guide in given["guides"].items()}}

    # Runs before `_guides_inherit`, since pydantic takes these in reverse order.
    @model_validator(mode="before")
    @classmethod
    def _sentencepiece_is_reversible(cls, given: Any) -> Any:
        bpe = given.get("bpe") if isinstance(given, dict) else None
        if isinstance(bpe, dict) and bpe.get("model") == "sentencepiece":
            text = given.get("text") or {}
            if isinstance(text, dict):
                return given | {"text": {"reversible": True} | text | {"pieces": True}}
        return given

    @field_validator("own_systems", "guides", mode="before")
    @classmethod
    def _names_differ(cls, given: Any) -> Any:
        typed: dict[Any, Any] = {}
        for name in given if isinstance(given, dict) else ():
            if (other := typed.setdefault(plainly_spelt(name), name)) != name:
                raise refusal(name, f"this name and {other!r} both mean '{plainly_spelt(name)}'. Rename one.")
        return given

    @model_validator(mode="after")
    def _sections_agree(self) -> "Experiment":
        if len(set(self.seeds)) < len(self.seeds):
            raise refusal("seeds", "a seed is listed twice")
        if self.bpe.model == "sentencepiece" and not self.text.reversible:
            raise refusal("text.reversible", "cannot be false with `bpe.model: sentencepiece`, which reads raw text")
        if self.text.pieces and self.bpe.model != "sentencepiece":
            raise refusal("text.pieces", "follows the subword model. Set `bpe.model: sentencepiece` in its place.")
        sets = ["valid", *self.data.test_sets]
        for key in ("drop_overlap", "keep_overlap"):
            for name in getattr(self.cleaning, key):
                if name not in sets:
                    raise refusal(f"cleaning.{key}", f"there is no set '{name}'.{suggestion(name, sets)}")
        if self.noise and self.data.synthetic:
            raise refusal("noise", "a synthetic corpus has `data.synthetic.misaligned` for this")
        if self.noise and (not self.data.valid or self.data.held_out_test_pairs):
            raise refusal("noise", "held-out pairs would be misaligned too. Give `data.valid` and `data.test`.")
        self._complete_systems()
        self._check_guides()
        self._check_rankings()
        self._check_minutes()
        check_fine_tuning(self)
        self.recipes.check()
        if "mert" in self.systems:
            self._check_features()
        return self

    def _complete_systems(self) -> None:
        for name in self.own_systems:
            # An own system may take an audited system's place, since experiments had these names first.
            if name not in AUDITED_SYSTEMS and (name in (*SYSTEMS, *FEATURE_NAMES) or name.startswith(GUIDE_PREFIX)):
                raise refusal(f"own_systems.{name}", "this name is taken; give the system another")
            if self.is_untouched(name):
                raise refusal(f"own_systems.{name}", "this name is taken by the untouched start")
        untouched = [PRETRAINED] * bool(self.model.start_from)
        known = [*SYSTEMS, DISTILLED, *untouched, *self.own_systems]
        for key in ("systems", "first_seed_only"):
            for number, name in enumerate(getattr(self, key)):
                if name not in known:
                    raise refusal(f"{key}.{number}", f"unknown system {name!r}.{suggestion(name, known)}")
        if "vanilla" in self.first_seed_only:
            raise refusal("first_seed_only", "each seed needs its vanilla")
        teacher = ["mert"] * self.is_distilled(DISTILLED)
        self.systems[:] = dict.fromkeys(["vanilla", *untouched, *self.systems, *self.own_systems, *teacher])

    def _check_minutes(self) -> None:
        key, guides = "training.minutes", self.guides.items()
        places = ["sweep"] * (key in self.sweep)
        places += [f"own_systems.{name}" for name, system in self.own_systems.items() if key in system.own_keys]
        places += [
            f"guides.{name}" for name, one in guides if (one.training or self.training).minutes != self.training.minutes
        ]
        for place in places:
            raise refusal(f"{place}.{key}", "all trainings share one choice. Give `training.steps` here instead.")

    def _check_guides(self) -> None:
        for name in self.guides:
            if name in self.built_in_guides or name.startswith("seed-"):
                raise refusal(f"guides.{name}", "this name is taken; give the guide another")
        known = [*self.built_in_guides, *self.guides]
        named = {"recovery": self.recovery.guide, **{key: ranking.guide for key, ranking in self._own_rankings.items()}}
        for key, guide in named.items():
            if guide == PRETRAINED and guide not in known:
                raise refusal("model.start_from", "name the model to fine-tune, which is also the guide `pretrained`")
            if guide and guide not in known:
                raise refusal(f"{key}.guide", f"unknown guide {guide!r}.{suggestion(guide, known)}")

    def _check_rankings(self) -> None:
        metrics = [*METRICS, *self.evaluation.own_metrics]
        for key, holder in {"recovery": self.recovery, **self._own_rankings}.items():
            if (metric := holder.metric) and metric not in metrics:  # type: ignore[attr-defined]
                raise refusal(f"{key}.metric", f"unknown metric {metric!r}.{suggestion(metric, metrics)}")
        files: dict[str, str | None] = {}
        for key, ranking in self._own_rankings.items():
            if not key.startswith("own_systems") and ranking.criterion in WITHOUT_TABLE:
                raise refusal(f"{key}.criterion", f"`{ranking.criterion}` gives no order outside a training")
            if key.startswith("audit") and ranking.criterion == "audit":
                raise refusal(f"{key}.criterion", "the audit cannot be a signal of its own")
            guide = self.guides.get(ranking.guide or "")
            if ranking.criterion in BY_LOSS and guide and not guide.is_trained_here:
                raise refusal(f"{key}.guide", "the loss needs a guide that this experiment trains")
            if files.setdefault(ranking.scores_name, ranking.file) != ranking.file:
                raise refusal(f"{key}.file", "another file of scores has this name up to its first dot. Rename one.")
        by_name: dict[str, Ranking] = {}
        for key, ranking in self._own_rankings.items():
            plain = self._without_defaults(ranking)
            if by_name.setdefault(plain.name, plain) != plain:
                raise refusal(key, f"another ranking is called '{plain.name}' too. Rename its file or guide.")

    def _check_features(self) -> None:
        systems = self.combined_systems
        known = [*FEATURE_NAMES, *systems]
        for name in self.mert.features:
            if self.is_distilled(name):
                raise refusal("mert.features", "`distilled` learns from `mert`, so it cannot be a feature of it")
            if name in self.trained_systems and name not in known:
                raise refusal("mert.features", f"'{name}' has only the first seed. Add `mert` to `first_seed_only`.")
            if name not in known:
                raise refusal("mert.features", f"'{name}' is no feature or trained system.{suggestion(name, known)}")
        if not self.mert.forward_systems(systems):
            raise refusal("mert.features", "something must translate: add `systems`, or one system's name")
        features = self.mert.built_in_features(systems)
        labels = {feature.label.lower() for feature in features}
        if len(labels) < len(features):
            raise refusal("own_systems", "MERT needs names that differ from its other features in letters or digits")
        for name in self.mert.own_features:
            if not re.fullmatch(r"[A-Za-z][\w-]*", name) or label_of(name).lower() in labels:
                raise refusal(
                    f"mert.own_features.{name}", "needs a name of letters and digits that no other feature has"
                )
            labels.add(label_of(name).lower())
