"""A whole experiment, and the checks that span its sections."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from sgcl.config.audit import Audit
from sgcl.config.curriculum import Curriculum, Recovery
from sgcl.config.data import DOWNLOAD, Data, Noise
from sgcl.config.evaluation import Evaluation
from sgcl.config.files.limits import MAX_TRAININGS
from sgcl.config.fine_tuning import check_fine_tuning
from sgcl.config.machine import Machine
from sgcl.config.mert import DISTILLED, FEATURE_NAMES, Mert, label_of
from sgcl.config.section import Label, Name, OneOrMore, Section, plainly_spelt, refusal
from sgcl.config.start import PRETRAINED
from sgcl.config.systems.guides import EARLY_GUIDES, Guide
from sgcl.config.systems.rankings import BY_LOSS, METRICS, WITHOUT_TABLE, Ranking
from sgcl.config.systems.recipes import Recipes
from sgcl.config.systems.sweeps import Sweep
from sgcl.config.systems.system import AUDITED_SYSTEMS, NAMED_SYSTEMS, System
from sgcl.config.text import Bpe, Cleaning, Text
from sgcl.config.training import Model, Training
from sgcl.errors import suggestion

SYSTEMS = ("vanilla", *NAMED_SYSTEMS, "mert")
GUIDES = ("vanilla", *EARLY_GUIDES)
GUIDE_PREFIX = "guide-"
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Experiment(Section):
    name: Name
    """The folder below `results`. By default the experiment file's name."""
    results: str = "results"
    """The folder that holds experiments' results, as `--results` sets it."""
    mirror: str | None = None
    """A folder tree in which downloads are looked up first, as `--mirror` sets it."""
    systems: Annotated[list[Label], OneOrMore] = ["vanilla", "fixed", "dynamic", "mert"]
    """What is trained and compared. `vanilla` and all `own_systems` are always among them."""
    seeds: Annotated[list[Seed], OneOrMore, Field(min_length=1)] = [1]
    """Every system is trained once for each seed, guided by that seed's vanilla."""
    first_seed_only: Annotated[list[Label], OneOrMore] = []
    """Systems that are trained for the first seed alone."""
    own_systems: dict[Label, System] = {}
    """More systems, by name."""
    guides: dict[Label, Guide] = {}
    """More guides, by name."""
    also_rank: Annotated[list[Ranking], OneOrMore] = []
    """More rankings to compare in `agreement.tsv`, as criteria or with the keys of an own system."""
    sweep: Sweep = {}
    """Keys of `model`, `training` or `curriculum`, each with the values to try. Validation picks each system's best."""
    sweep_limit: Annotated[int, Field(ge=1, le=MAX_TRAININGS)] = 200
    """A sweep that needs more trainings than this is refused."""
    data: Data
    noise: Noise | None = None
    text: Text = Text()
    cleaning: Cleaning = Cleaning()
    audit: Audit = Audit()
    bpe: Bpe = Bpe()
    model: Model = Model()
    training: Training = Training()
    recovery: Recovery = Recovery()
    curriculum: Curriculum = Curriculum()
    evaluation: Evaluation = Evaluation()
    mert: Mert = Mert()
    machine: Machine = Machine()

    @property
    def trained_systems(self) -> list[str]:
        return [system for system in self.systems if system != "mert" and not self.is_untouched(system)]

    @property
    def curricula(self) -> dict[str, System]:
        known = NAMED_SYSTEMS | self.own_systems
        return {name: known[name] for name in self.systems if name in known}

    @property
    def recipes(self) -> Recipes:
        return Recipes(self)

    @property
    def combined_systems(self) -> list[str]:
        """The trained systems that MERT can combine, since they exist for each of its seeds."""
        seed = self.seeds_of("mert")[-1]
        return [one for one in self.systems_of(seed) if one in self.trained_systems and not self.is_distilled(one)]

    @property
    def feature_models(self) -> list[str]:
        """The models that are trained only to be features of MERT."""
        return self.mert.feature_models if "mert" in self.systems else []

    @property
    def trained_guides(self) -> dict[str, Guide]:
        """The guides that this experiment trains, by their names under `models/`."""
        return {GUIDE_PREFIX + name: guide for name, guide in self.guides.items() if guide.is_trained_here}

    @property
    def audit_signals(self) -> list[Ranking]:
        return list(dict.fromkeys(map(self._without_defaults, self.audit.signals)))

    @property
    def local_files(self) -> list[tuple[str, Path]]:
        """Each input file, with the key that names it."""
        named = [(f"data.{key}", file) for key, corpus in self.data.corpora.items() for file in corpus.files_on_disk]
        named = [(key, place) for key, place in named if not place.startswith(DOWNLOAD)]
        named += [("mert.monolingual", file) for file in self.mert.monolingual]
        named += [(f"mert.own_features.{name}", program) for name, program in self.mert.own_features.items()]
        named += [(f"{key}.file", ranking.file) for key, ranking in self._own_rankings.items() if ranking.file]
        for name, guide in self.guides.items():
            named += [(f"guides.{name}.{key}", str(file)) for key, file in guide.files.items()]
        named += [(f"evaluation.own_metrics.{name}", program) for name, program in self.evaluation.own_metrics.items()]
        if start := self.model.start_from:
            named += [("model.start_from", str(file)) for file in start.files]
        return [(key, Path(place)) for key, place in named]

    @property
    def pretrained_places(self) -> dict[str, str]:
        """The path or hub name of the start and of each guide from transformers, by its key."""
        start = {"model.start_from": self.model.start_from.path} if self.model.start_from else {}
        guides = {f"guides.{name}.transformers": guide.transformers for name, guide in self.guides.items()}
        return start | {key: place for key, place in guides.items() if place}

    @property
    def built_in_guides(self) -> list[str]:
        return [*GUIDES, *[PRETRAINED] * bool(self.model.start_from)]

    def is_untouched(self, name: str) -> bool:
        """Whether a system or guide is the start itself. Without a start, its name is free for the user's own."""
        return name == PRETRAINED and bool(self.model.start_from)

    def is_distilled(self, name: str) -> bool:
        """Whether this is the built-in `distilled`. A stored experiment may have its own system of that name."""
        return name == DISTILLED and name in self.systems and name not in self.own_systems

    def seeds_of(self, system: str) -> list[int]:
        needed = {system, "mert"} if self.is_distilled(system) else {system}
        return self.seeds[:1] if needed.intersection(self.first_seed_only) else self.seeds

    def systems_of(self, seed: int) -> list[str]:
        return [system for system in self.systems if seed in self.seeds_of(system)]

    def ranking_of(self, system: str) -> Ranking | None:
        given = self.curricula.get(system)
        return self._without_defaults(given) if given and given.criterion not in WITHOUT_TABLE else None

    def rankings_of(self, seed: int) -> list[Ranking]:
        """The distinct rankings that this seed needs."""
        used = [ranking for system in self.systems_of(seed) for ranking in self.recipes.rankings(system)]
        more = map(self._without_defaults, self.also_rank) if seed == self.seeds[0] else []
        return list(dict.fromkeys([*used, *more]))

    def guide_of(self, ranking: Ranking) -> str:
        return ranking.guide or (self.recovery.guide if ranking.criterion == "recovery" else "vanilla")

    def _without_defaults(self, given: Ranking) -> Ranking:
        """Leave out the keys that repeat the experiment's settings, so that equal rankings have equal names."""
        guide = self.guide_of(given.model_copy(update={"guide": None}))
        defaults = {"metric": self.recovery.metric, "subsets": self.curriculum.subsets, "guide": guide}
        values = {key: getattr(given, key) for key in Ranking.model_fields}
        return Ranking(**{key: value for key, value in values.items() if value != defaults.get(key)})

    @property
    def _own_rankings(self) -> dict[str, Ranking]:
        systems = {f"own_systems.{name}": system for name, system in self.own_systems.items()}
        lists = {"also_rank": self.also_rank, "audit.signals": self.audit.signals}
        return {**systems, **{f"{key}.{n}": ranking for key, some in lists.items() for n, ranking in enumerate(some)}}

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
        for name in self.cleaning.drop_overlap:
            if name not in sets:
                raise refusal("cleaning.drop_overlap", f"there is no set '{name}'.{suggestion(name, sets)}")
        if self.noise and self.data.synthetic:
            raise refusal("noise", "a synthetic corpus has `data.synthetic.misaligned` for this")
        if self.noise and (not self.data.valid or self.data.held_out_test_pairs):
            raise refusal("noise", "held-out pairs would be misaligned too. Give `data.valid` and `data.test`.")
        self._complete_systems()
        self._check_guides()
        self._check_rankings()
        check_fine_tuning(self)
        self.recipes.check()
        if "mert" in self.systems:
            self._check_features()
        return self

    def _complete_systems(self) -> None:
        for name in self.own_systems:
            # A stored experiment may have its own system under an audited system's name, and keeps it.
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
