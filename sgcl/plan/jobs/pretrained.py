"""Fetching models from elsewhere, and importing the start."""

from collections.abc import Iterator
from pathlib import Path

from sgcl.config.start import is_on_hub, kind_of
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.records import Job

_INSTALLED = "fetched/transformers.txt"


def fetching_jobs(plan: Plan) -> Iterator[Job]:
    places = plan.experiment.pretrained_places.values()
    if any(_INSTALLED in fetched_for(place) for place in places):
        yield Job(
            name="install_transformers",
            step="training.install_transformers",
            rule="build_environment",
            outputs={"output": _INSTALLED},
            in_model_environment=True,
            is_recorded=False,
        )
    for name in dict.fromkeys(filter(is_on_hub, places)):
        yield Job(
            name=f"download/{_file_name(name)}",
            step="training.fetch_pretrained",
            rule="download_file",
            outputs={"output": layout.download(_file_name(name))},
            options={"name": name},
            # That job may fill the cache from a mirror.
            after=[layout.ENVIRONMENT],
            is_recorded=False,
        )


def fetched_for(place: str) -> list[str]:
    """What a job waits for before it opens this model."""
    if is_on_hub(place):
        return [_INSTALLED, layout.download(_file_name(place))]
    return [_INSTALLED] * (kind_of(Path(place)) == "transformers")


def import_job(plan: Plan) -> Job:
    experiment, data = plan.experiment, plan.experiment.data
    start, codes = experiment.model.start_from, layout.both_codes(experiment.bpe.model)
    assert start
    files = plan.files_of_model(start.path, start.codes, start.sentencepiece)
    return Job(
        name="import_start",
        step="training.import_start",
        settings={
            "model": {"start_from": plan.content_of_model(start.path, start.codes, start.sentencepiece)},
            "language_tokens": start.languages,
            "languages": [data.source, data.target],
            "text": experiment.text.all_values(),
            "subword_model": experiment.bpe.model,
            "max_subwords": experiment.cleaning.max_subwords,
        },
        outputs={"output": layout.START, "source_codes": codes[0], "target_codes": codes[1]},
        options={"start": start.all_values()},
        own_files=files,
        after=fetched_for(start.path),
        in_model_environment=True,
    )


def _file_name(name: str) -> str:
    model, _, commit = name.partition("@")
    return f"{model.replace('/', '--')}-{commit[:12]}"
