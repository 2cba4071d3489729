"""From downloads and the user's files to the binarized corpus."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sgcl.config.corpus import Corpus
from sgcl.config.data import DOWNLOAD, SYNTHETIC, Sources
from sgcl.plan.jobs import pretrained
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import BINARIZED
from sgcl.results.records import Job

TRAIN = layout.corpus("train")
_ALIGNED, _DROPS = layout.corpus("aligned/train"), "tokenized/train.drops.json"
_AFTER_BPE = ("max_subwords", "max_subword_ratio")


def jobs(plan: Plan) -> Iterator[Job]:
    yield from _fetching(plan)
    yield from pretrained.fetching_jobs(plan)
    yield from _reading(plan)
    yield from (_with_origins(plan, job) for job in _preparing(plan))


def downloads(plan: Plan) -> dict[str, Corpus]:
    """The name of each download that is used, and a corpus that uses it."""
    return {name: corpus for corpus in plan.experiment.data.corpora.values() for name in _downloads_of([corpus])}


def cleaning_inputs(plan: Plan) -> dict[str, str | list[str]]:
    return {
        "corpus": TRAIN,
        "held_out": list(map(layout.corpus, plan.held_out)),
        "protected": plan.protected_files,
    }


def _fetching(plan: Plan) -> Iterator[Job]:
    yield Job(
        name="build_environment",
        step="training.build_environment",
        outputs={"output": layout.ENVIRONMENT},
        options={"mirror": plan.experiment.mirror},
        is_recorded=False,
    )
    for name, corpus in downloads(plan).items():
        yield Job(
            name=f"download/{name}",
            step="text.download",
            rule="download_file",
            outputs={"output": layout.download(name)},
            options={"name": name, "sources": _sources(plan, [corpus])},
            is_recorded=False,
        )


def _reading(plan: Plan) -> Iterator[Job]:
    data, noise = plan.experiment.data, plan.experiment.noise
    if data.synthetic:
        sets = {"train": TRAIN, "valid": layout.corpus("valid"), "test": layout.corpus(SYNTHETIC)}
        yield Job(
            name="generate_synthetic",
            step="text.generate_synthetic",
            settings={"synthetic": data.synthetic.all_values()},
            outputs={**sets, "misaligned": str(plan.misaligned_lines)},
        )
    # It decides a warning, which the record keeps.
    tokenized = {} if plan.experiment.text.tokenize else {"tokenized": True}
    spaces = {"no_break_spaces": True} if plan.experiment.text.no_break_spaces else {}
    for name, corpora in plan.corpora.items():
        used = _downloads_of(corpora)
        checksums = {f"data.downloads.{one}": sorted({a.sha256 for a in data.downloads.get(one, [])}) for one in used}
        yield Job(
            name=f"read/{name}",
            step="text.read_corpus",
            settings={f"data.{name}": plan.content(name), **checksums, **tokenized, **spaces},
            outputs={
                "output": _ALIGNED if noise and name == "train" else layout.corpus(name),
                "origins": layout.origins(name),
            },
            options={"sources": _sources(plan, corpora)},
            own_files=plan.own_files(*(file for corpus in corpora for file in corpus.files_on_disk)),
            after=list(map(layout.download, used)),
        )
    if noise:
        yield Job(
            name="misalign",
            step="text.misalign",
            settings={"noise": noise.all_values()},
            inputs={"corpus": _ALIGNED},
            outputs={"output": TRAIN, "misaligned": str(plan.misaligned_lines)},
        )
    cleaning, protected = plan.experiment.cleaning, plan.sets_to_protect
    if cleaning.leaks:
        # A change to the corpus or to these sets retrains the models anyway, so later sets are then protected too.
        renewing = ["train", *(name for name in protected if name in ["valid", *cleaning.drop_overlap])]
        yield Job(
            name="protect",
            step="text.protect_sets",
            settings={"sets": {name: one for name, one in plan.protected.items() if name not in cleaning.keep_overlap}},
            inputs={"renewing": list(map(layout.corpus, renewing))},
            outputs={"output": layout.PROTECTED},
            options={"paths": list(map(layout.corpus, protected))},
            after=list(map(layout.corpus, protected)),
        )
    checked = {"languages": [data.source, data.target]} if cleaning.leaks else {}
    for number, (name, size) in enumerate(plan.held_out.items()):
        yield Job(
            name=f"hold_out/{name}",
            step="text.hold_out",
            settings={f"data.hold_out.{name}": (draw := {"size": size, "seed": data.hold_out.seed}), **checked},
            inputs={
                "corpus": TRAIN,
                "taken": [*map(layout.corpus, list(plan.held_out)[:number]), *[layout.PROTECTED] * cleaning.leaks],
            },
            outputs={"output": layout.corpus(name)},
            options=draw,
        )


def _preparing(plan: Plan) -> Iterator[Job]:
    experiment, data = plan.experiment, plan.experiment.data
    text, cleaning, bpe = experiment.text.all_values(), experiment.cleaning.all_values(), experiment.bpe.all_values()
    on_words = {
        key: value for key, value in cleaning.items() if key not in ("drop_overlap", "keep_overlap", *_AFTER_BPE)
    }
    codes = layout.both_codes(experiment.bpe.model)
    # Subwords depend on these alone, and then only if the text is reversible.
    notation = {key: value for key, value in text.items() if key in ("reversible", "tokenize", "pieces")}
    reversible = {"text": notation} if experiment.text.reversible else {}
    plain: dict[str, Any] = {} if reversible else {"text": notation}
    yield Job(
        name="clean",
        step="text.clean_corpus",
        settings={"languages": [data.source, data.target], "text": text, "cleaning": on_words},
        inputs=cleaning_inputs(plan),
        outputs={"output": layout.tokenized("train"), "counts": _DROPS},
    )
    given: dict[str, Any] = plan.start_dictionaries
    learning = Job(
        name="learn_bpe",
        step="text.learn_bpe",
        settings={"bpe": bpe, **reversible},
        options=plain,
        inputs={"corpus": layout.tokenized("train")},
        outputs={"source_codes": codes[0], "target_codes": codes[1]},
    )
    yield pretrained.import_job(plan) if given else learning
    yield Job(
        name="segment/train",
        step="text.segment_corpus",
        revision=2 if given else 1,
        settings={"cleaning": {key: value for key, value in cleaning.items() if key in _AFTER_BPE}, **reversible},
        options=plain,
        inputs={"corpus": layout.tokenized("train"), "counts": _DROPS, "codes": codes, **given},
        outputs={"output": layout.subwords("train"), "table": "cleaning.tsv"},
        shown={"rules_off": ["held_out", "shares_held_out"] * (not plan.held_out) + experiment.cleaning.rules_off},
    )
    yield Job(
        name="binarize",
        step="text.binarize",
        settings={"bpe": {key: value for key, value in bpe.items() if key != "merges"}, **reversible},
        options=plain,
        inputs={"corpus": layout.subwords("train"), **(given or ({"codes": codes} if experiment.text.pieces else {}))},
        outputs={"output": BINARIZED},
    )
    # Trainings on other text are recognised by the validation set's subwords, which must stay as they were.
    dictionary = {"dictionary": f"{BINARIZED}/dict.source.txt"} if reversible else {}
    for name in plan.sets:
        yield Job(
            name=f"tokenize/{name}",
            step="text.tokenize_set",
            settings={"language": data.source, "text": text},
            inputs={"corpus": layout.corpus(name)},
            outputs={"output": layout.tokenized(name)},
        )
        yield Job(
            name=f"segment/{name}",
            step="text.segment_set",
            settings={"max_subwords": experiment.cleaning.max_subwords, **reversible},
            options=plain,
            inputs={"corpus": layout.tokenized(name), "codes": codes[0], **dictionary},
            outputs={"output": layout.subwords(name)},
        )
    yield Job(
        name="round_trip",
        step="text.measure_round_trip",
        settings={"language": data.target, "text": text},
        inputs={"corpus": layout.corpus("valid"), **({"codes": codes, **given} if given and text["pieces"] else {})},
        outputs={"output": layout.ROUND_TRIP},
    )
    yield Job(
        name="report_overlap",
        step="text.report_overlap",
        settings={
            "cleaning": {key: cleaning[key] for key in ("leaks", "keep_overlap")},
            "mert.monolingual": plan.monolingual_content,
        },
        inputs={
            "corpus": TRAIN,
            "binarized": BINARIZED,
            "sets": list(map(layout.corpus, plan.sets)),
            "protected": list(dict.fromkeys([layout.corpus("valid"), *plan.left_out_of_monolingual])),
        },
        outputs={"output": layout.OVERLAP, "lines": layout.OVERLAP_LINES},
        options={"monolingual": experiment.mert.monolingual, "encoding": experiment.mert.encoding},
        own_files=plan.own_files(*experiment.mert.monolingual),
    )


def _with_origins(plan: Plan, job: Job) -> Job:
    """Tell the job which corpus a line came from: for its tag, and for warnings that name the line's file."""
    stage, _, name = job.name.partition("/")
    if stage == "segment":
        tags, origins = plan.tags(name)
        job.settings |= {"tags": tags} if tags else {}
        job.inputs |= origins
    if plan.experiment.data.train and (stage == "clean" or (stage == "segment" and name in ("train", *plan.held_out))):
        job.options = job.options | {"read_from": layout.origins("train")}
    return job


def _sources(plan: Plan, corpora: list[Corpus]) -> dict[str, Any]:
    data, mirror, used = plan.experiment.data, plan.experiment.mirror, _downloads_of(corpora)
    return Sources(
        source=data.source,
        target=data.target,
        corpora=corpora,
        downloads={name: addresses for name, addresses in data.downloads.items() if name in used},
        cache=plan.experiment.machine.cache_folder,
        mirror=Path(mirror) if mirror else None,
        check_sides=data.check_sides,
    ).all_values()


def _downloads_of(corpora: list[Corpus]) -> list[str]:
    names = {f"sacrebleu-{corpus.sacrebleu.replace('/', '-')}" for corpus in corpora if corpus.sacrebleu}
    locations = [location for corpus in corpora for location in corpus.locations]
    return sorted(names | {location.removeprefix(DOWNLOAD) for location in locations if location.startswith(DOWNLOAD)})
