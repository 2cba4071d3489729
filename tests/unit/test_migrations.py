"""The table that says what an absent setting meant."""

import re

import pytest

from sgcl.config.experiment import Experiment
from sgcl.corpus.text_form import TextForm
from sgcl.corpus.tokenization.tokenizer import tokenizer
from sgcl.migrations.stored import OLD_DEFAULTS, as_released, completed
from sgcl.schema import Section
from sgcl.translate.exported_model import Card

# No file holds one of these by itself.
NEVER_STORED = {"Sections", "Sources", "Timed", "ScheduleOptions", "CappedPhases", "CompetenceOptions"}


def below(section):
    return [one for direct in section.__subclasses__() for one in (direct, *below(direct))]


def test_every_setting_says_what_was_done_without_it():
    lacking = [
        f"{name}.{key}"
        for section in [*below(Section), TextForm, Card]
        if section.__module__.startswith("sgcl.")
        if section.__name__ not in NEVER_STORED and not section.__name__.startswith("_")
        for name in [re.sub(r"(?<=.)(?=[A-Z])", "_", section.__name__).lower()]
        for key, field in section.model_fields.items()
        if not (field.is_required() or field.exclude or key in OLD_DEFAULTS.get(name, {}))
        and not (section is Card and key in TextForm.model_fields)
    ]
    assert not lacking, "give each of these a line in sgcl/migrations/old_defaults.json"


SPARSE = {
    "name": "x",
    "data": {
        "source": "en",
        "target": "de",
        "train": [{"file": "/a.tsv", "weight": 2}],
        "valid": {"file": "/b.tsv"},
        "test": {"text": {"file": "/c.tsv"}},
    },
    "noise": {"copied": 0.1},
    "model": {"start_from": {"path": "/m"}},
    "own_systems": {"mine": {"training": {"steps": 5000}}},
    "guides": {"small": {"training": {"steps": 9}}, "theirs": {"fairseq": "/f.pt", "codes": "/c", "text": {}}},
    "also_rank": [{"criterion": "length"}],
    "audit": {"signals": [{"criterion": "loss"}]},
}


def keys_of(values):
    if isinstance(values, list):
        return [keys_of(item) for item in values if isinstance(item, dict)]
    return {key: keys_of(value) for key, value in values.items()} if isinstance(values, dict) else None


def test_completing_reaches_every_depth_and_can_be_undone():
    full = completed("experiment", SPARSE)
    assert keys_of(Experiment.model_validate(full).all_values()) == keys_of(full)
    assert full["own_systems"]["mine"]["training"] == {"steps": 5000}
    assert completed("experiment", full) == full and as_released("experiment", full) == SPARSE


@pytest.mark.parametrize("section", ["text", "cleaning", "bpe", "model", "training", "mert"])
def test_the_old_values_are_valid_today(section):
    full = completed("experiment", {"name": "x", "data": {"source": "en", "target": "de", "synthetic": {}}})
    assert getattr(Experiment.model_validate(full), section).all_values() == full[section]


@pytest.mark.parametrize(
    ("stored", "expected"), [({}, "işık"), ({"text_revision": 1}, "işık"), ({"text_revision": 2}, "ışık")]
)
def test_a_model_keeps_the_tokenizing_rules_of_its_release(stored, expected):
    form = {"source": "tr", "target": "en", "text": {"lowercase": True}, "max_subwords": 250} | stored
    text = TextForm.model_validate(completed("text_form", completed("text_form", form))).text
    assert tokenizer("tr", text)("Işık") == expected and not text.reversible
