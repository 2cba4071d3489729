"""A fairseq checkpoint as a folder that transformers loads.

A fine-tuned model goes back into its own architecture. One that was trained from nothing has the layers of M2M-100,
and gets Marian's tokenizer, which is plain SentencePiece without language tokens.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

from fairseq.models.transformer import TransformerModel

from sgcl.config.decoding import Decoding
from sgcl.config.text import LONGEST_INPUT
from sgcl.corpus.subwords.tags import tags_in
from sgcl.nmt.decoding.fairseq_engine import load_models
from sgcl.nmt.devices import Device
from sgcl.nmt.pretrained.correspondence import Correspondence
from sgcl.nmt.pretrained.loading import load_tokenizer
from sgcl.results import layout
from sgcl.results.models import TRANSFORMERS
from sgcl.runtime.atomic import read_json, write_json

_TOKENIZER = "tokenizer_config.json"


def export_transformers_model(
    checkpoint: Path, root: Path, languages: list[str], beam: int, decoding: Decoding, threads: int, folder: Path
) -> str:
    """`root` is the model's own folder. Returns the language token that users must put before each source, if any."""
    from transformers import AutoConfig, AutoModelForSeq2SeqLM

    [ours] = load_models([checkpoint], Device(0, threads))
    if (root / TRANSFORMERS).is_dir():
        shutil.copytree(root / TRANSFORMERS, folder, dirs_exist_ok=True)
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    else:
        _write_tokenizer(ours, root / layout.codes("sentencepiece", "source"), languages, folder)
        config = _as_m2m_100(ours)
    model, tokenizer = AutoModelForSeq2SeqLM.from_config(config, dtype="float32").eval(), load_tokenizer(folder)
    numbers = Correspondence(model, tokenizer)
    numbers.load(ours.state_dict())
    numbers.require_same_scores(ours)
    source = tokenizer.convert_ids_to_tokens([numbers.source[one] for one in getattr(ours.encoder, "prefix", [])])
    forced = [numbers.target[one] for one in getattr(ours.decoder, "start", [])[1:]]
    if forced:
        _set_languages(folder / _TOKENIZER, source[0], tokenizer.convert_ids_to_tokens(forced[0]), forced[0])
    model.generation_config = _searching_as_sgcl(config, forced, beam)
    if biases := decoding.biases(ours.decoder.dictionary.symbols):
        by_token = [[[token], bias] for token, bias in zip(numbers.target, biases, strict=True) if bias]
        # CTranslate2 applies both before the softmax, and transformers after it.
        model.generation_config.update(
            sequence_bias=by_token, no_repeat_ngram_size=decoding.no_repeat, renormalize_logits=True
        )
    model.save_pretrained(folder)
    return "" if forced else "".join(source)


def _set_languages(path: Path, source: str, target: str, target_number: int) -> None:
    settings = read_json(path) | {"src_lang": source.strip("_"), "tgt_lang": target.strip("_")}
    # Unless M2M-100's tokenizer lists a language as special, it writes it before each translation.
    if "added_tokens_decoder" in settings:
        settings["added_tokens_decoder"].setdefault(str(target_number), {"content": target, "special": True})
        if isinstance(listed := settings.get("extra_special_tokens"), list) and target not in listed:
            listed.append(target)
    write_json(path, settings)


def _searching_as_sgcl(config: Any, forced: list[int], beam: int) -> Any:
    from transformers import GenerationConfig

    return GenerationConfig(
        **{key: getattr(config, key) for key in ("pad_token_id", "eos_token_id", "decoder_start_token_id")},
        forced_bos_token_id=next(iter(forced), None),
        bad_words_ids=[[config.pad_token_id]],
        # The start, a language and one subword: fairseq gives no empty translation.
        min_length=2 + len(forced),
        max_length=min(LONGEST_INPUT, config.max_position_embeddings),
        num_beams=beam,
        early_stopping=beam > 1,
    )


def _as_m2m_100(ours: TransformerModel) -> Any:
    from transformers import M2M100Config

    options = ours.args
    names = {"layers": "layers", "ffn_dim": "ffn_embed_dim", "attention_heads": "attention_heads"}
    return M2M100Config(
        **{
            f"{side}_{key}": getattr(options, f"{side}_{names[key]}")
            for side in ("encoder", "decoder")
            for key in names
        },
        vocab_size=len(ours.decoder.dictionary),
        d_model=options.encoder_embed_dim,
        activation_function=options.activation_fn,
        scale_embedding=not options.no_scale_embedding,
        dropout=options.dropout,
        attention_dropout=0.0,
        encoder_layerdrop=0.0,
        decoder_layerdrop=0.0,
        tokenizer_class="MarianTokenizer",
    )


def _write_tokenizer(ours: TransformerModel, codes: Path, languages: list[str], folder: Path) -> None:
    from sentencepiece import SentencePieceNormalizer
    from sentencepiece.sentencepiece_model_pb2 import ModelProto, NormalizerSpec

    symbols, model = ours.decoder.dictionary.symbols, ModelProto.FromString(codes.read_bytes())
    if not model.normalizer_spec.precompiled_charsmap:
        # sgcl turns all white space into plain spaces before SentencePiece sees it.
        spaces = [(one, " ") for one in map(chr, range(sys.maxunicode)) if one.isspace() and one != " "]
        rules = NormalizerSpec.FromString(SentencePieceNormalizer(norm_map=spaces).serialized_normalizer_spec())
        model.normalizer_spec.precompiled_charsmap = rules.precompiled_charsmap
    for side in ("source", "target"):
        (folder / f"{side}.spm").write_bytes(model.SerializeToString())
    write_json(folder / "vocab.json", {symbol: number for number, symbol in enumerate(symbols)})
    settings = {
        "tokenizer_class": "MarianTokenizer",
        "source_lang": languages[0],
        "target_lang": languages[1],
        "bos_token": "<s>",
        "additional_special_tokens": [f"<tag:{tag}>" for tag in tags_in(symbols)],
        "clean_up_tokenization_spaces": False,
    }
    write_json(folder / _TOKENIZER, settings)
