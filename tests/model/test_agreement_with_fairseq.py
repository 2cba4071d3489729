"""sgcl's own binarizer, forward pass, loss and optimizers give what fairseq's do."""

import json
from pathlib import Path

import pytest

from sgcl.config.text import Bpe, Text
from sgcl.corpus.pairs import read_pairs
from sgcl.pretrained.checkpoint_settings import ADAPTED
from sgcl.steps.text import binarize
from tests.model.tiny_corpus import write_tiny_corpus

SCRIPTS = Path(__file__).parent / "scripts"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_tiny_corpus(tmp_path_factory.mktemp("corpus"))


def test_binarized_files_are_those_of_fairseq_preprocess(corpus, model_python, tmp_path):
    pairs = list(read_pairs(corpus / "bpe/train.pairs"))
    for side in ("source", "target"):
        (tmp_path / f"train.{side}").write_text("".join(f"{getattr(pair, side)}\n" for pair in pairs))
    flags = ["-s", "source", "-t", "target", "--trainpref", "train", "--destdir", "out", "--joined-dictionary"]
    model_python("-m", "fairseq_cli.preprocess", *flags, cwd=tmp_path)
    theirs = [path for path in (tmp_path / "out").iterdir() if path.suffix != ".log"]
    assert len(theirs) == 6
    # With reversible text, the dictionary also gets the characters that no subword has by itself.
    binarize.main(corpus / "bpe/train.pairs", Text(reversible=False), Bpe(), 1, tmp_path / "ours")
    for path in theirs:
        assert path.read_bytes() == (tmp_path / "ours" / path.name).read_bytes(), path.name


def test_the_fast_path_computes_what_fairseq_does(corpus, model_python):
    output = model_python(SCRIPTS / "compare_with_fairseq.py", corpus / "binarized")
    answers = json.loads(output.splitlines()[-1])
    assert answers["same_batch"] and answers["pair_loss_error"] < 1e-5
    for loss in (answers["pre_norm"], answers["post_norm"]):
        assert loss["ours"] == pytest.approx(loss["fairseq"], rel=1e-5)
        # More than one block.
        assert loss["ours"]["ntokens"] > 1024
        assert loss["gradient_error"] < 1e-4 and loss["weighted_error"] < 1e-4
        assert loss["packed_error"] < 1e-4 and loss["packed_weighted_error"] < 1e-4
        assert 1e-4 < loss["bfloat16_error"] < 0.03
        assert loss["ours"]["ntokens"] % 64
        assert loss["bfloat16_loss"] == pytest.approx(loss["fairseq"]["loss"], rel=5e-4)
    assert (answers["post_norm"]["layers"], answers["pre_norm"]["layers"]) == ([2, 2], [2, 3])
    assert max(answers["normaliser_errors"]) < 1e-4 and answers["adam_error"] < 1e-4
    for optimizer in ("adam", "muon"):
        scaling = answers[f"{optimizer}_scaling"]
        # float16 rounds. A scale that is not undone would double the gradients.
        assert 0 < scaling["error"] < 0.05 and scaling["resumed_scale"] == 128 * 2**3
    # fairseq rounds the loss.
    assert max(answers["update_errors"]) < 2e-4
    # PyTorch's always rounds to bfloat16.
    assert answers["muon_errors"]["bfloat16"] < 0.02 and answers["muon_errors"]["float32"] < 0.05
    assert answers["muon_errors"]["adams_part"] < 1e-4
    assert answers["muon_takes"] == ["fc1", "fc2", "k_proj", "out_proj", "q_proj", "v_proj"]
    assert answers["dropout"] == pytest.approx({"share": 0.3, "mean": 1}, abs=0.005)


MARIAN = {"_name": ADAPTED, "arch": ADAPTED, "marian": True, "silu": True, "decoder_start": [0]}
FITTING = {
    "Marian": MARIAN,
    "Marian with a language tag": MARIAN | {"source_prefix": [5]},
    "as sgcl builds it": {},
    "pre-norm": {"encoder_normalize_before": True, "decoder_normalize_before": True},
    "unscaled embeddings": {"no_scale_embedding": True},
    "separate embeddings": {"share_all_embeddings": False, "share_decoder_input_output_embed": False},
}
NOT_FITTING = {
    "NLLB": {"_name": ADAPTED, "arch": ADAPTED, "source_prefix": [5], "decoder_start": [2, 6]},
    "GELU": {"activation_fn": "gelu"},
    "attention dropout": {"attention_dropout": 0.3},
    "activation dropout": {"activation_dropout": 0.3},
    "learned source positions": {"encoder_learned_pos": True},
    "learned target positions": {"decoder_learned_pos": True},
    "no positions": {"no_token_positional_embeddings": True},
    "embedding layer norm": {"layernorm_embedding": True},
    "layer drop": {"encoder_layerdrop": 0.9},
    "no cross-attention": {"no_cross_attention": True},
    "cross self-attention": {"cross_self_attention": True},
    "output projection": {
        "decoder_output_dim": 8,
        "share_all_embeddings": False,
        "share_decoder_input_output_embed": False,
    },
    "quantisation noise": {"quant_noise_pq": 0.3},
    "activation checkpointing": {"checkpoint_activations": True},
    "NormFormer's head scales": {"scale_heads": True},
    "NormFormer's extra norm": {"scale_fc": True},
}


@pytest.fixture(scope="module")
def architectures(corpus, model_python):
    script, variants = SCRIPTS / "compare_architectures.py", json.dumps(FITTING | NOT_FITTING)
    return json.loads(model_python(script, corpus / "binarized", variants).splitlines()[-1])


@pytest.mark.parametrize("name", FITTING | NOT_FITTING)
def test_each_architecture_gives_fairseqs_results_and_only_fitting_ones_take_the_fast_path(architectures, name):
    found = architectures[name]
    assert found["fast"] == [name in FITTING] * 2
    assert all(error < 1e-4 for error in found["errors"]) and found["same_searches"], found
