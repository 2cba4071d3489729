"""`FOLDER TEXT CACHE`: small models with random weights, saved by transformers. SentencePiece learns from TEXT."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import torch

from sgcl.nmt.pretrained.loading import import_transformers

import_transformers(Path(sys.argv[3]))

import sentencepiece  # noqa: E402
import transformers  # noqa: E402

SIZES = {"layers": 2, "ffn_dim": 24, "attention_heads": 2}
SHAPE = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in SIZES.items()} | {"d_model": 16}


def learnt(path, size, kind):
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            input=sys.argv[2], model_writer=file, vocab_size=size, model_type=kind, minloglevel=2, num_threads=1
        )
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return [processor.id_to_piece(number) for number in range(3, len(processor))]


def vocabulary(path, tokens):
    path.write_text(json.dumps({token: number for number, token in enumerate(dict.fromkeys(tokens))}))
    return str(path)


def marian(scratch, languages=(), separate=False):
    files = {f"{side}_spm": str(scratch / f"{side}.spm") for side in ("source", "target")}
    source = learnt(scratch / "source.spm", 90, "unigram")
    target = learnt(scratch / "target.spm", 90 if separate else 110, "bpe")
    if separate:
        files["target_vocab_file"] = vocabulary(scratch / "target.json", ["</s>", "<unk>", *target, "<pad>"])
    # As in OPUS-MT, the vocabulary has another order than the pieces, and lacks some.
    tokens = source if separate else sorted({*source[:-1], *target})
    files["vocab"] = vocabulary(scratch / "vocab.json", ["</s>", "<unk>", *languages, *tokens, "<pad>"])
    into = "gem" if languages else "de"
    tokenizer = transformers.MarianTokenizer(**files, source_lang="en", target_lang=into, separate_vocabs=separate)
    pad = tokenizer.pad_token_id
    config = transformers.MarianConfig(
        **SHAPE,
        vocab_size=pad + 1,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        activation_function="swish",
        scale_embedding=True,
        max_position_embeddings=512,
        share_encoder_decoder_embeddings=not separate,
    )
    return tokenizer, config


def m2m_100(scratch):
    pieces = learnt(scratch / "pieces.model", 120, "bpe")
    tokens = vocabulary(scratch / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces)])
    tokenizer = transformers.M2M100Tokenizer(tokens, str(scratch / "pieces.model"))
    return tokenizer, transformers.M2M100Config(**SHAPE, vocab_size=len(pieces) + 4 + 100 + 8)


def nllb(scratch):
    learnt(scratch / "sentencepiece.bpe.model", 120, "bpe")
    tokenizer = transformers.NllbTokenizer.from_pretrained(scratch)
    tokenizer.add_special_tokens({"extra_special_tokens": ["deu_Latn", "eng_Latn", "zho_Hans", "zho_Hant"]})
    return tokenizer, transformers.M2M100Config(**SHAPE, vocab_size=len(tokenizer) + 2)


MAKERS = {
    "marian": marian,
    "marian-multi": lambda scratch: marian(scratch, languages=[">>nld<<", ">>deu<<"]),
    "marian-separate": lambda scratch: marian(scratch, separate=True),
    "m2m": m2m_100,
    "nllb": nllb,
}
for name, make in MAKERS.items():
    scratch = Path(tempfile.mkdtemp())
    tokenizer, config = make(scratch)
    torch.manual_seed(1)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    # The usual start has biases of zero, and would write one token for ever.
    with torch.no_grad():
        for key, weights in model.named_parameters():
            if "embed_positions" not in key:
                weights.add_(torch.randn_like(weights) * 0.4)
        if config.model_type == "marian":
            model.final_logits_bias.normal_(std=0.3)
            model.get_decoder().embed_tokens.weight[config.pad_token_id] = 0
    for part in (model, tokenizer):
        part.save_pretrained(Path(sys.argv[1], name))
    shutil.rmtree(scratch)
