"""The settings that pretrained models decide. They become part of the experiment, and so of its provenance."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sgcl import bundle
from sgcl.config.experiment import Experiment
from sgcl.config.files.kept_values import USER
from sgcl.config.files.layers import combine, read_layers
from sgcl.config.start import PICKLES, SAFETENSORS, SHAPE, Start, is_on_hub, kind_of, matching
from sgcl.config.systems.sweeps import dotted
from sgcl.config.text import Text
from sgcl.corpus.subwords.segmentation import count_merges
from sgcl.corpus.subwords.tags import tags_in
from sgcl.corpus.subwords.vocabulary import read_dictionary
from sgcl.corpus.tokenization.markers import JOINER
from sgcl.corpus.tokenization.text_revisions import revision
from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.pretrained import architectures, hub
from sgcl.pretrained.checkpoint_files import checkpoint_files
from sgcl.pretrained.language_tokens import language_tokens, require_languages
from sgcl.results import layout
from sgcl.runtime.atomic import read_json
from sgcl.runtime.checksums import checksum
from sgcl.runtime.model_environment import unpack_portable_files

Settings = dict[str, Any]
Tokens = list[str | None]
_SIDES = ("source", "target")
_RATE = "training.learning_rate"


def fitting_defaults(
    experiment: Experiment, files: list[Path], overrides: list[tuple[str, Any]]
) -> list[tuple[str, Any]]:
    """For the keys that nobody has set, and whose usual defaults suit only a model that starts from nothing."""
    start, defaults = experiment.model.start_from, dict[str, Any]()
    if not (start or any(guide.codes for guide in experiment.guides.values())):
        return []
    layers, fine_tune = [layer for file in files for layer in read_layers(file)], bundle.presets()["fine-tune"]
    typed = dict(dotted(combine(layers, overrides)))
    if start:
        defaults |= dotted({"training": combine(read_layers(fine_tune), [])["training"]})
    if start and start.codes:
        defaults["text.reversible"] = _is_reversible(start.codes)
    for name, guide in experiment.guides.items():
        if guide.codes and (is_reversible := _is_reversible(guide.codes)) != experiment.text.reversible:
            defaults[f"guides.{name}.text.reversible"] = is_reversible
    defaults = {key: value for key, value in defaults.items() if key not in typed}
    # Any other preset's rate is meant for random weights, and undoes what a model has learnt within a few steps.
    others = set(bundle.presets().values()) - {fine_tune}
    chosen = dict(dotted(combine([layer for layer in layers if layer.file.resolve() not in others], overrides)))
    if start and _RATE in typed and _RATE not in chosen:
        defaults[_RATE] = float(f"{experiment.training.learning_rate / 10:g}")
    return [(key, value) for key, value in defaults.items() if key not in experiment.sweep]


def _is_reversible(codes: str) -> bool:
    """Other toolkits' models were trained on Moses' tokens, and have never seen a joiner."""
    return JOINER.encode() in Path(codes).read_bytes()


def adopted_settings(experiment: Experiment, latest: Plan | None, is_stored: bool = False) -> list[tuple[str, Any]]:
    """By their dotted keys. A name on the hub keeps the commit that it has in the `latest` run.

    An experiment that `is_stored` has these settings already, so its models need not be at hand.
    """
    settings: Settings = {}
    before, kept = (latest.experiment.pretrained_places, _looked_up_tokens(latest, experiment)) if latest else ({}, [])
    if experiment.mirror and any(map(is_on_hub, experiment.pretrained_places.values())):
        # Without internet, only a pack can tell what a name on the hub stands for.
        unpack_portable_files(Path(experiment.mirror), experiment.machine.cache_folder)
    for key, place in experiment.pretrained_places.items():
        if is_stored and before.get(key) == place and (is_on_hub(place) or not Path(place).exists()):
            continue
        with _about(key, place):
            known = before[key] if before.get(key, "").partition("@")[0] == place else place
            place = hub.pinned(known, experiment.machine.cache_folder) if is_on_hub(place) else place
            is_start = key == "model.start_from"
            settings |= _of_start(experiment, place, kept) if is_start else _of_guide(experiment, key, place, kept)
    return list(settings.items())


def _looked_up_tokens(latest: Plan, experiment: Experiment) -> Tokens:
    """The language tokens that the folder was made with. A release that would choose others must retrain nothing."""
    earlier, set_by = latest.experiment, latest.setters.set_by if latest.setters else {}
    if (earlier.data.source, earlier.data.target) != (experiment.data.source, experiment.data.target):
        return []
    models = {"model.start_from": earlier.model.start_from} | {f"guides.{k}": one for k, one in earlier.guides.items()}
    looked_up = (one.languages for key, one in models.items() if one and set_by.get(f"{key}.languages") != USER)
    return [token for tokens in looked_up for token in tokens or ()]


@contextmanager
def _about(key: str, place: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{key}: {'' if place in str(error) else f'{place}: '}{error}") from error


def _of_guide(experiment: Experiment, key: str, place: str, kept: Tokens) -> Settings:
    guide, data = experiment.guides[name := key.split(".")[1]], experiment.data
    folder = _transformers_folder(place, experiment)
    architectures.configuration(folder)
    return {
        key: place,
        f"guides.{name}.languages": language_tokens(folder, (data.source, data.target), guide.languages, kept),
    }


def _of_start(experiment: Experiment, place: str, kept: Tokens) -> Settings:
    start, path = experiment.model.start_from, Path(place)
    assert start
    if path.resolve().is_relative_to(Path(experiment.results, experiment.name).resolve()) and not is_on_hub(place):
        raise UserError("it lies in this experiment's results, which the run would replace. Give another `name`.")
    if (start.codes or start.sentencepiece) and (is_on_hub(place) or path.is_dir()):
        raise UserError("this model brings its own subwords, so it takes neither `codes` nor `sentencepiece`")
    start, is_checkpoint = start.model_copy(update={"path": place}), not is_on_hub(place) and _is_fairseq(path)
    settings, tokens, tags = (
        _of_checkpoint(experiment, start) if is_checkpoint else _of_transformers(experiment, start, kept)
    )
    _refuse_contradictions(experiment, settings)
    for key, corpus in experiment.data.corpora.items():
        if corpus.tag and corpus.tag not in tags:
            raise UserError(f"its vocabulary lacks the tag '{corpus.tag}' of data.{key}, and cannot be extended")
    if settings["bpe.vocabulary"] == "separate" and (models := experiment.feature_models):
        raise UserError(
            f"it has a vocabulary for each language, so `{models[0]}` in `mert.features` cannot start from it"
        )
    if settings["model.decoder_layers"] == settings["model.layers"]:
        settings["model.decoder_layers"] = None
    return settings | {"model.start_from": start.non_default_values() | {"languages": tokens}}


def _is_fairseq(path: Path) -> bool:
    if (kind := kind_of(path)) is None:
        runs = layout.runs_in(path / layout.MODELS)
        hint = f" Name one of its models, such as {path / runs[0].folder}." if runs else ""
        hint = " Run its experiment once with this sgcl, or export it." if (path / "training.json").exists() else hint
        raise UserError(f"it holds no model of sgcl or transformers.{hint}" if path.exists() else _missing(path))
    if kind == "fairseq" and path.suffix != ".pt" and path.with_name("config.json").exists():
        raise UserError("name the folder of this file")
    return kind != "transformers"


def _missing(path: Path) -> str:
    return f"there is no {path}. A model on Hugging Face is named like `Helsinki-NLP/opus-mt-en-de`."


def _transformers_folder(place: str, experiment: Experiment) -> Path:
    if not (is_on_hub(place) or Path(place).exists()):
        raise UserError(_missing(Path(place)))
    folder = hub.fetch(place, experiment.machine.cache_folder, weights=False)
    if not (is_on_hub(place) or (kind_of(folder) == "transformers" and matching(folder, (*SAFETENSORS, *PICKLES)))):
        raise UserError("it is no folder with config.json and model.safetensors, as `save_pretrained` writes them")
    architectures.require_fitting_vocabulary(folder)
    return folder


def _of_transformers(experiment: Experiment, start: Start, kept: Tokens) -> tuple[Settings, Tokens, list[str]]:
    folder, data = _transformers_folder(start.path, experiment), experiment.data
    config = architectures.configuration(folder)
    architecture = architectures.architecture_of(config)
    if not matching(folder, ("*.spm", "*.model", "tokenizer.json")):
        raise UserError("it lacks its tokenizer's files. Save the tokenizer into the same folder.")
    settings = _shape(architecture) | _text(Text(reversible=True, pieces=True, marks=False))
    settings |= {"bpe.model": "sentencepiece", "bpe.merges": config.get("vocab_size")}
    settings["bpe.vocabulary"] = "separate" if (folder / "target_vocab.json").exists() else "joint"
    tags = tags_in(read_json(folder / "vocab.json")) if (folder / "vocab.json").exists() else []
    return settings, language_tokens(folder, (data.source, data.target), start.languages, kept), tags


def _of_checkpoint(experiment: Experiment, start: Start) -> tuple[Settings, Tokens | None, list[str]]:
    languages = experiment.data.source, experiment.data.target
    files = checkpoint_files(start, languages)
    form, architecture = files.form, files.architecture
    if any(start.languages or ()):
        raise UserError("only a model of transformers takes language tokens")
    has_tokens = bool(architecture.get("source_prefix"))
    if has_tokens or not start.languages:
        declared = [form.source, form.target] if form else [architecture.get(f"{side}_lang") for side in _SIDES]
        anew = "Export it to transformers, and start from that to choose its languages anew."
        require_languages(
            declared, languages, anew if has_tokens else "`languages: [null, null]` uses it all the same."
        )
    for file in start.files if form else ():
        expected = files.sha256.get(str(file.relative_to(start.path)))
        if expected and checksum(file, experiment.machine.cache_folder) != expected:
            raise UserError(f"{file} is damaged, or was changed after the model was made")
    has_pieces = form.text.pieces if form else bool(start.sentencepiece)
    outside = {"text.pieces": has_pieces, "text.marks": False} | ({"text.reversible": True} if has_pieces else {})
    text: Settings = _text(form.text) if form else {**outside}
    if form and any(revision(language, form.text) > 1 for language in languages):
        text["text.revision"] = form.text.revision
    is_joint = files.dictionaries[0].read_bytes() == files.dictionaries[1].read_bytes()
    settings = _shape(architecture) | text | {"bpe.vocabulary": "joint" if is_joint else "separate"}
    settings |= {"bpe.model": "sentencepiece" if has_pieces else "subword-nmt"}
    settings["bpe.merges"] = count_merges(files.codes[0], has_pieces)
    return settings, start.languages, tags_in(read_dictionary(files.dictionaries[0]))


def _shape(architecture: dict[str, Any]) -> Settings:
    return {f"model.{key}": value for key, value in architectures.shape_of(architecture).items()}


def _text(text: Text) -> Settings:
    # Any model takes composed accents, and reads a plain space for a kind that it lacks.
    free = ("compose_accents", "no_break_spaces")
    # The revision counts only for some languages.
    return {f"text.{key}": value for key, value in text if key not in (*free, "revision")}


def _refuse_contradictions(experiment: Experiment, settings: Settings) -> None:
    """A default is no contradiction."""
    found = []
    for key, value in settings.items():
        name, field = key.split(".")
        section = getattr(experiment, name)
        if field in section.model_fields_set and getattr(section, field) not in (value, None) and field != "pieces":
            found.append(f"`{key}` is {_shown(value)}, not {_shown(getattr(section, field))}")
    if found:
        raise UserError(
            f"the model brings its own shape and subwords: {'; '.join(found)}. "
            "Remove these settings. If a preset has them, extend `fine-tune` in its place."
        )


def _shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def refuse_overriding(experiment: Experiment, keys: list[str]) -> None:
    """A results folder does not tell which of its settings were typed, and which its pretrained models decided."""
    decided = ["data.source", "data.target", *experiment.pretrained_places]
    decided += ["text", "bpe", *(f"model.{key}" for key in SHAPE)] * bool(experiment.model.start_from)
    for key in sorted(set(keys) - {"model.start_from.trusted"}) if experiment.pretrained_places else ():
        if any(f"{key}.".startswith(f"{one}.") or one.startswith(f"{key}.") for one in decided):
            raise UserError(f"--set {key}: a pretrained model rests on this. Change it in the experiment's file.")
