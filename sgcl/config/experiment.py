"""A whole experiment, and the checks that span its sections."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sgcl.config.curriculum import Curriculum, Recovery
from sgcl.config.data import DOWNLOAD, Data
from sgcl.config.evaluation import Evaluation
from sgcl.config.machine import Machine
from sgcl.config.mert import FEATURE_NAMES, Mert, label_of
from sgcl.config.section import Name, OneOrMore, Section, refusal
from sgcl.config.step_count import in_steps
from sgcl.config.text import Bpe, Cleaning, Text
from sgcl.config.training import Model, Training
from sgcl.errors import suggestion

SYSTEMS = ("vanilla", "fixed", "dynamic", "mert")


def _known_system(name: Any) -> str:
    if str(name).lower() not in SYSTEMS:
        raise ValueError(f"unknown system {name!r}.{suggestion(str(name), SYSTEMS)}")
    return name.lower()


def _with_vanilla_first(systems: list[str]) -> list[str]:
    return list(dict.fromkeys(["vanilla", *systems]))


System = Annotated[str, BeforeValidator(_known_system)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Experiment(Section):
    name: Name
    """The folder below `results`. By default the experiment file's name."""
    results: str = "results"
    """The folder that holds experiments' results, as `--results` sets it."""
    mirror: str | None = None
    """A folder tree in which downloads are looked up first, as `--mirror` sets it."""
    systems: Annotated[list[System], OneOrMore, AfterValidator(_with_vanilla_first)] = list(SYSTEMS)
    """What is trained and compared. `vanilla` is always among them."""
    seeds: Annotated[list[Seed], OneOrMore, Field(min_length=1)] = [1]
    """Every system is trained once for each seed, guided by that seed's vanilla."""
    data: Data
    text: Text = Text()
    cleaning: Cleaning = Cleaning()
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
        return [system for system in self.systems if system != "mert"]

    @property
    def feature_models(self) -> list[str]:
        """Those that are trained for MERT alone."""
        return self.mert.feature_models if "mert" in self.systems else []

    @property
    def local_files(self) -> list[tuple[str, Path]]:
        """Each input file, with the key that names it."""
        named = [(f"data.{key}", place) for key, corpus in self.data.corpora.items() for place in corpus.locations]
        named = [(key, place) for key, place in named if not place.startswith(DOWNLOAD)]
        named += [("mert.monolingual", file) for file in self.mert.monolingual]
        named += [(f"mert.own_features.{name}", program) for name, program in self.mert.own_features.items()]
        return [(key, Path(place)) for key, place in named]

    @model_validator(mode="after")
    def _sections_agree(self) -> "Experiment":
        if len(set(self.seeds)) < len(self.seeds):
            raise refusal("seeds", "a seed is listed twice")
        sets = ["valid", *self.data.test_sets]
        for name in self.cleaning.drop_overlap:
            if name not in sets:
                raise refusal("cleaning.drop_overlap", f"there is no set '{name}'.{suggestion(name, sets)}")
        if "fixed" in self.systems:
            self._check_fixed_phases()
        if "dynamic" in self.systems:
            self._check_dynamic_phases()
        if "mert" in self.systems:
            self._check_features()
        return self

    def _check_features(self) -> None:
        known = [*FEATURE_NAMES, *self.trained_systems]
        for name in self.mert.features:
            if name not in known:
                raise refusal("mert.features", f"'{name}' is no feature or trained system.{suggestion(name, known)}")
        if not self.mert.forward_systems(self.trained_systems):
            raise refusal("mert.features", "something must translate: add `systems`, or one system's name")
        labels = {feature.label.lower() for feature in self.mert.built_in_features(self.trained_systems)}
        for name in self.mert.own_features:
            if not re.fullmatch(r"[A-Za-z][\w-]*", name) or label_of(name).lower() in labels:
                raise refusal(
                    f"mert.own_features.{name}", "needs a name of letters and digits that no other feature has"
                )
            labels.add(label_of(name).lower())

    def _check_fixed_phases(self) -> None:
        key, subsets, budget = "curriculum.fixed.phases", self.curriculum.subsets, self.training.steps
        given = [in_steps(phase, budget) for phase in self.curriculum.fixed.phases or []]
        if given and len(given) not in (subsets - 1, subsets):
            raise refusal(key, f"{subsets} subsets need {subsets - 1} or {subsets} lengths, not {len(given)}")
        opening = sum(self.curriculum.fixed.opening_phases(subsets, budget))
        # Shares are rounded one by one, so their sum may miss by a step each.
        rounding = sum(isinstance(phase, float) for phase in self.curriculum.fixed.phases or [])
        if opening >= budget or sum(given) > budget + rounding:
            raise refusal(
                key,
                f"the phases take {max(opening + 1, sum(given))} steps or more, which exceeds "
                f"`training.steps` ({budget}). Shorten them, or give shares such as 10%.",
            )
        if len(given) == subsets and sum(given) < budget - rounding:
            raise refusal(
                key,
                f"the phases take {sum(given)} steps, but every system trains for `training.steps` ({budget}). "
                "Leave out the last length, and that phase takes the rest.",
            )

    def _check_dynamic_phases(self) -> None:
        subsets, budget = self.curriculum.subsets, self.training.steps
        dynamic = self.curriculum.dynamic.with_shares_in_steps(subsets, budget)
        assert dynamic.cap is not None
        if dynamic.cap * (subsets - 1) >= budget:
            raise refusal(
                "curriculum.dynamic.cap",
                f"{subsets - 1} phases of up to {dynamic.cap} steps leave the last phase nothing of "
                f"`training.steps` ({budget}). Lower the cap, or give a share such as 20%.",
            )
        if dynamic.first_check > dynamic.cap:
            raise refusal(
                "curriculum.dynamic.first_check",
                f"step {dynamic.first_check} lies past the cap of {dynamic.cap}, so no check would ever run",
            )
