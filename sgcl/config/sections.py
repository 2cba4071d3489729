"""An experiment's sections, and what follows from them directly."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from sgcl.config.audit import Audit, encoder_files
from sgcl.config.curriculum import Curriculum, Recovery
from sgcl.config.data import DOWNLOAD, Data, Noise
from sgcl.config.evaluation import Evaluation
from sgcl.config.machine import Machine
from sgcl.config.mert import DISTILLED, ENSEMBLE, Mert
from sgcl.config.section import Label, Name, OneOrMore, Section
from sgcl.config.start import PRETRAINED, is_on_hub
from sgcl.config.systems.guides import EARLY_GUIDES, Guide
from sgcl.config.systems.rankings import WITHOUT_TABLE, Ranking
from sgcl.config.systems.sweeps import Sweep
from sgcl.config.systems.system import NAMED_SYSTEMS, System
from sgcl.config.text import Bpe, Cleaning, Text
from sgcl.config.training import Model, Training

SYSTEMS = ("vanilla", *NAMED_SYSTEMS, "mert")
GUIDES = ("vanilla", *EARLY_GUIDES)
GUIDE_PREFIX = "guide-"
MAX_TRAININGS = 1000
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Sections(Section):
    name: Name
    """The results folder's name, by default the file's."""
    results: str = "results"
    mirror: str | None = None
    """As `--results` and `--mirror`."""
    systems: Annotated[list[Label], OneOrMore] = ["vanilla", "fixed", "dynamic", "mert"]
    """What is compared, always with `vanilla` and `own_systems`."""
    seeds: Annotated[list[Seed], OneOrMore, Field(min_length=1)] = [1]
    """Each system is trained once for each seed."""
    first_seed_only: Annotated[list[Label], OneOrMore] = []
    """Systems that get only the first seed."""
    own_systems: dict[Label, System] = {}
    guides: dict[Label, Guide] = {}
    also_rank: Annotated[list[Ranking], OneOrMore] = []
    """More criteria or rankings for `agreement.tsv`."""
    sweep: Sweep = {}
    """Keys of `model`, `training` or `curriculum`, with values to try."""
    sweep_limit: Annotated[int, Field(ge=1, le=MAX_TRAININGS)] = 200
    """The most trainings of a sweep."""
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
        if (encoder := self.audit.encoder_place) and not is_on_hub(encoder):
            named += [("audit.encoder", str(file)) for file in encoder_files(Path(encoder))]
        return [(key, Path(place)) for key, place in named]

    @property
    def outside_models(self) -> list[str]:
        """The path or hub name of each model that transformers opens."""
        return [*self.pretrained_places.values(), *filter(None, [self.audit.encoder_place])]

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
        """Whether this is the built-in `distilled`. The user may have given that name to an own system."""
        return name == DISTILLED and name in self.systems and name not in self.own_systems

    def seeds_of(self, system: str) -> list[int]:
        needed = {system, "mert"} if self.is_distilled(system) else {system}
        return self.seeds[:1] if needed.intersection(self.first_seed_only) else self.seeds

    @property
    def has_ensemble(self) -> bool:
        """Whether the tables have the row `ensemble`, which the jobs of `mert` translate for."""
        is_shown = "mert" in self.systems and self.mert.show_ensemble and ENSEMBLE not in self.systems
        return is_shown and len(self.mert.forward_systems(self.combined_systems)) > 1

    @property
    def scored_systems(self) -> dict[str, list[int]]:
        """The tables' rows, each with its seeds."""
        before = {"mert": [ENSEMBLE] * self.has_ensemble}
        return {row: self.seeds_of(system) for system in self.systems for row in [*before.get(system, []), system]}

    def systems_of(self, seed: int) -> list[str]:
        return [system for system in self.systems if seed in self.seeds_of(system)]

    def ranking_of(self, system: str) -> Ranking | None:
        given = self.curricula.get(system)
        return self._without_defaults(given) if given and given.criterion not in WITHOUT_TABLE else None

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
