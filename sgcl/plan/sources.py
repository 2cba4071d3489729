"""Where an experiment's text and pretrained models come from: downloads, the hub, and the user's files."""

from pathlib import Path
from typing import Any

from sgcl.config.corpus import Corpus
from sgcl.config.data import DOWNLOAD, Sources
from sgcl.config.file_names import format_of
from sgcl.config.start import is_on_hub, kind_of
from sgcl.plan.plan import Plan
from sgcl.results import layout


def downloads(plan: Plan) -> dict[str, Corpus]:
    """The name of each download that is used, and a corpus that uses it."""
    return {name: corpus for corpus in plan.experiment.data.corpora.values() for name in _downloads_of([corpus])}


def receipts(plan: Plan, set_name: str) -> list[str]:
    """Those of the downloads that a set is read from."""
    return list(map(layout.download, _downloads_of(plan.corpora[set_name])))


def content(plan: Plan, set_name: str) -> dict[str, Any]:
    """The settings that decide what is read for a set."""
    data, used = plan.experiment.data, _downloads_of(plan.corpora[set_name])
    checksums = {f"data.downloads.{one}": sorted({a.sha256 for a in data.downloads.get(one, [])}) for one in used}
    # Whether the text is tokenized decides a warning, which the record keeps.
    text = {"tokenized": not plan.experiment.text.tokenize, "no_break_spaces": plan.experiment.text.no_break_spaces}
    return {f"data.{set_name}": plan.content(set_name), **checksums, **text}


def reading_revision(plan: Plan, set_name: str) -> int:
    """Revision 2 concerns inline codes, PO's escapes and the header of numbered columns, and no other corpus."""
    for corpus in plan.corpora[set_name]:
        is_plain = (corpus.format or format_of(corpus.file or "")) in ("tsv", "csv", "jsonl", "parquet")
        if corpus.file and (not is_plain or (corpus.columns and isinstance(corpus.columns.source, int))):
            return 2
    return 1


def own_files(plan: Plan, set_name: str) -> dict[str, str]:
    return plan.own_files(*(file for corpus in plan.corpora[set_name] for file in corpus.files_on_disk))


def sources_of(plan: Plan, corpora: list[Corpus]) -> Sources:
    data, mirror, used = plan.experiment.data, plan.experiment.mirror, _downloads_of(corpora)
    return Sources(
        source=data.source,
        target=data.target,
        corpora=corpora,
        downloads={name: addresses for name, addresses in data.downloads.items() if name in used},
        cache=plan.experiment.machine.cache_folder,
        mirror=Path(mirror) if mirror else None,
        check_sides=data.check_sides,
    )


def hub_models(plan: Plan) -> dict[str, str]:
    """Each model on the hub, by the name of its receipt."""
    return {_file_name(place): place for place in plan.experiment.outside_models if is_on_hub(place)}


def fetched_for(place: str) -> list[str]:
    """What a job waits for before it opens this pretrained model."""
    if is_on_hub(place):
        return [layout.TRANSFORMERS_RECEIPT, layout.download(_file_name(place))]
    return [layout.TRANSFORMERS_RECEIPT] * (kind_of(Path(place)) == "transformers")


def encoder_content(plan: Plan) -> dict[str, Any]:
    """The checksums of the files in the folder of the audit's encoder, if it has one."""
    folder = plan.experiment.audit.encoder_place
    files = {name: one for name, one in plan.checksums.items() if folder and Path(name).is_relative_to(folder)}
    return {"audit.encoder_files": files} if files else {}


def _file_name(name: str) -> str:
    model, _, commit = name.partition("@")
    return f"{model.replace('/', '--')}-{commit[:12]}"


def _downloads_of(corpora: list[Corpus]) -> list[str]:
    names = {f"sacrebleu-{corpus.sacrebleu.replace('/', '-')}" for corpus in corpora if corpus.sacrebleu}
    locations = [location for corpus in corpora for location in corpus.locations]
    return sorted(names | {location.removeprefix(DOWNLOAD) for location in locations if location.startswith(DOWNLOAD)})
