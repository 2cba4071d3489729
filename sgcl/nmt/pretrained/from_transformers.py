"""A Marian, M2M-100 or NLLB model as a fairseq checkpoint, with dictionaries and SentencePiece models."""

import base64
import shutil
from pathlib import Path
from typing import Any

from sgcl.config.start import SMALL_FILES, Start, matching
from sgcl.corpus.subwords.pieces import UNKNOWN, without_text
from sgcl.corpus.subwords.tags import tags_in
from sgcl.corpus.tokenization.markers import CONTROL_SYMBOLS
from sgcl.errors import UserError
from sgcl.nmt.pretrained.correspondence import Correspondence
from sgcl.nmt.pretrained.importing import write_checkpoint
from sgcl.nmt.pretrained.loading import load_model, load_tokenizer
from sgcl.pretrained import architectures
from sgcl.results import layout
from sgcl.results.models import TRANSFORMERS, WEIGHTS
from sgcl.runtime.atomic import read_json, write_lines

_SIDES = ("source", "target")
_SENTENCE = "The 2 quick brown foxes don't jump, Mr. Müller said."


def import_transformers_model(source: Path, start: Start, folder: Path) -> str:
    """Fills a model's folder, and returns the digest of its weights."""
    model, tokenizer = load_model(source, start.trusted), load_tokenizer(source)
    numbers, architecture = Correspondence(model, tokenizer), architectures.architecture_of(model.config.to_dict())
    for side in _SIDES:
        symbols = _symbols(tokenizer, side, getattr(numbers, side))
        write_lines(folder / WEIGHTS / f"dict.{side}.txt", (f"{one} 1" for one in symbols[len(CONTROL_SYMBOLS) :]))
        (codes := folder / layout.codes("sentencepiece", side)).parent.mkdir(exist_ok=True)
        codes.write_bytes(_sentencepiece_model(source, side))
    architecture |= _language_options(model, tokenizer, numbers, tokens := start.languages or [None, None])
    ours, identity = write_checkpoint(architecture, numbers.to_fairseq(), folder / WEIGHTS)
    numbers.require_same_scores(ours)
    _require_same_tokens(tokenizer, folder / layout.codes("sentencepiece", "source"), tokens[0])
    (folder / TRANSFORMERS).mkdir()
    for file in matching(source, SMALL_FILES):
        shutil.copyfile(file, folder / TRANSFORMERS / file.name)
    return identity


def _symbols(tokenizer: Any, side: str, numbers: list[Any]) -> list[str]:
    has_own = side == "target" and getattr(tokenizer, "separate_vocabs", False)
    vocabulary = tokenizer.target_encoder if has_own else tokenizer.get_vocab()
    special = {*tokenizer.all_special_tokens, *getattr(tokenizer, "supported_language_codes", ()), *CONTROL_SYMBOLS}
    by_number = {
        number: token
        for token, number in vocabulary.items()
        if token.split() == [token] and (token not in special or tags_in([token]))
    }
    return [by_number.get(number) or without_text(number) for number in numbers]


def _language_options(model: Any, tokenizer: Any, numbers: Correspondence, tokens: list[str | None]) -> dict[str, Any]:
    source, target = ([tokenizer.convert_tokens_to_ids(token)] if token else [] for token in tokens)
    if not {*source, *target} <= set(numbers.source) - {tokenizer.unk_token_id}:
        raise UserError(f"the model's weights lack a language token of its tokenizer: {tokens}")
    # Marian reads its target language before the source, and the others write it first.
    source, target = (target, []) if model.config.model_type == "marian" else (source, target)
    start = [model.config.decoder_start_token_id, *target]
    return {
        "source_prefix": list(map(numbers.source.index, source)),
        "decoder_start": [] if start == [model.config.eos_token_id] else list(map(numbers.target.index, start)),
    }


def _sentencepiece_model(folder: Path, side: str) -> bytes:
    files = matching(folder, (f"{side}.spm",)) or matching(folder, ("*.model",))
    return files[0].read_bytes() if files else _rebuilt(read_json(folder / "tokenizer.json"))


def _rebuilt(tokenizer: dict[str, Any]) -> bytes:
    """transformers saves NLLB without its SentencePiece model. The vocabulary still has the pieces in their order."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

    if tokenizer["model"].get("type") != "BPE":
        raise UserError("the model has no SentencePiece file, and its tokenizer.json is not of BPE")
    model, vocabulary = ModelProto(), tokenizer["model"]["vocab"]
    model.trainer_spec.model_type = TrainerSpec.BPE
    model.pieces.add(piece=UNKNOWN, type=ModelProto.SentencePiece.UNKNOWN)
    special = {UNKNOWN, *(token["content"] for token in tokenizer["added_tokens"])}
    for piece in sorted(vocabulary.keys() - special, key=vocabulary.get):
        model.pieces.add(piece=piece, score=-vocabulary[piece])
    normalizer = tokenizer.get("normalizer") or {}
    for step in normalizer.get("normalizers", [normalizer]):
        if rules := step.get("precompiled_charsmap"):
            model.normalizer_spec.precompiled_charsmap = base64.b64decode(rules)
    return model.SerializeToString()


def _require_same_tokens(tokenizer: Any, codes: Path, language: str | None) -> None:
    from sgcl.corpus.subwords.sentencepiece_model import segmenter

    if language:
        tokenizer.src_lang = language.strip("_")
    ours = [*filter(None, [language]), *segmenter(codes)(_SENTENCE), tokenizer.eos_token]
    if tokenizer.convert_tokens_to_ids(ours) != (theirs := tokenizer(_SENTENCE)["input_ids"]):
        found = " ".join(tokenizer.convert_ids_to_tokens(theirs))
        raise UserError(f"the model's tokenizer is not supported: it gives `{found}`, and sgcl `{' '.join(ours)}`")
