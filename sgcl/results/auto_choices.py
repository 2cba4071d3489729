"""What was chosen for `training.minutes`. A choice depends on the machine and the release, so it is made only once."""

from collections.abc import Callable
from pathlib import Path
from statistics import mean

from sgcl.auto import recipe
from sgcl.auto.choice import MINUTES, STEPS, Choice, Request
from sgcl.corpus.subwords.binarized import count_side, kept_lines, read_symbols
from sgcl.results import layout
from sgcl.results.models import OUTCOME, Models
from sgcl.runtime import locks
from sgcl.runtime.atomic import read_json, write_json
from sgcl.runtime.checksums import json_digest
from sgcl.runtime.progress import duration

# In a model's folder.
AUTO_CHOICE = "auto.json"
_NOTABLY_LONGER = 1.15


def stored_choice(models: Models, request: Request, make: Callable[[], Choice]) -> Choice:
    """The first job that asks makes and stores it, while the others wait."""
    with locks.exclusively(Path(), layout.AUTO):
        files = [*sorted(Path(layout.AUTO).glob("*.json")), *(model / AUTO_CHOICE for model in models.folders())]
        for choice in map(read_auto_choice, filter(Path.exists, files)):
            if choice.request == request:
                return choice
        write_auto_choice(Path(layout.AUTO, f"{json_digest(request)}.json"), choice := make())
        return choice


def read_auto_choice(path: Path) -> Choice:
    return Choice.model_validate(read_json(path))


def write_auto_choice(path: Path, choice: Choice) -> None:
    # JSON would make lists of the named tuples.
    named = {key: getattr(choice, key)._asdict() for key in ("request", "corpus", "pace")}
    write_json(path, named | {"values": choice.values})


def corpus_sizes(data: Path, valid_sources: list[str]) -> recipe.Corpus:
    return recipe.Corpus(
        pairs=len(kept_lines(data)),
        source_tokens=count_side(data, "source"),
        target_tokens=count_side(data, "target"),
        vocabulary=len(read_symbols(data, "target")),
        valid_length=round(mean(len(source.split()) + 1 for source in valid_sources), 1),
    )


def chosen_text(choice: Choice) -> str:
    """In the form of an experiment's file."""
    sections: dict[str, list[str]] = {}
    for key, value in choice.values.items():
        section, _, name = key.partition(".")
        shown = "null" if value is None else str(value).lower()
        sections.setdefault(section, []).append(f"{name}: {shown}")
    lines = [f"{section}: {{{', '.join(values)}}}" for section, values in sections.items()]
    budget, corpus = duration(60 * choice.request.given[MINUTES]), choice.corpus
    return "\n".join([f"Chosen for {corpus.pairs:,} pairs and {budget}, at {choice.pace.step:.2g} s a step:", *lines])


def verdict(model: Path) -> str:
    """Whether a larger budget would give a better model than this one."""
    choice, outcome = read_auto_choice(model / AUTO_CHOICE), read_json(model / OUTCOME)
    given, passes = choice.request.given, outcome["target_tokens"] / choice.corpus.target_tokens
    evidence = f"The training took {duration(outcome['seconds'])}, and saw each pair {passes:,.1f} times."
    if outcome["seconds"] > _NOTABLY_LONGER * 60 * given[MINUTES] and STEPS not in given:
        evidence += " It ran slower than the steps that were timed, as it does beside other work."
    best_step = max(outcome["best_steps"][:1] + outcome.get("best_steps_by_chrf", [])[:1])
    if recipe.larger_budget_pays(passes, has_peaked=best_step < outcome["steps"]):
        key = STEPS if STEPS in given else MINUTES
        return f"{evidence} A larger budget would pay: try `{key}: {round(4 * given[key], 2):g}`."
    return f"{evidence} A larger budget would gain little. More pairs would help."
