"""What is told of a model from elsewhere before any job: where it lies, its languages and its vocabulary."""

import errno
import json

import huggingface_hub
import pytest
from huggingface_hub import constants
from sentencepiece import SentencePieceTrainer

from sgcl import bundle
from sgcl.corpus.subwords.pieces import joined_pieces
from sgcl.corpus.subwords.pretrained_targets import changed_characters, target_segmenter
from sgcl.corpus.subwords.sentencepiece_model import learn_model, usable_pieces
from sgcl.errors import UserError
from sgcl.plan.planning import make_plan
from sgcl.pretrained import hub
from sgcl.pretrained.architectures import require_fitting_vocabulary
from sgcl.pretrained.language_tokens import language_tokens
from tests.model.hub import hub_serving

COMMIT, FILES = "a" * 40, {"config.json": b"{}", "model.safetensors": b"weights"}
NLLB = "eng_Latn pbt_Arab quy_Latn fuv_Latn srp_Cyrl srd_Latn azb_Arab azj_Latn ind_Latn zsm_Latn"


@pytest.fixture
def their_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "theirs"))
    return tmp_path / "theirs"


def ask_at(address, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "model_info", huggingface_hub.HfApi(address).model_info)


def test_a_snapshot_in_hugging_faces_cache_serves_offline(their_cache, tmp_path, monkeypatch):
    with hub_serving("org/tiny", COMMIT, FILES) as (address, _):
        for file in FILES:
            huggingface_hub.hf_hub_download("org/tiny", file, revision=COMMIT, endpoint=address)
    (refs := their_cache / "models--org--tiny/refs").mkdir(exist_ok=True)
    (refs / "main").write_text(COMMIT)
    ask_at(address, monkeypatch)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (place := hub.pinned("org/tiny", tmp_path)) == f"org/tiny@{COMMIT}"
    assert {file.name: file.read_bytes() for file in hub.fetch(place, tmp_path, weights=True).iterdir()} == FILES
    with pytest.raises(UserError, match="org/other is in no cache, and Hugging Face cannot be reached"):
        hub.pinned("org/other", tmp_path)


@pytest.mark.parametrize(("status", "words"), [(404, "of that name"), (429, "limits your"), (503, "has a fault")])
def test_the_hubs_answers_are_told_apart(their_cache, tmp_path, monkeypatch, status, words):
    with hub_serving("org/tiny", COMMIT, FILES, status) as (address, _), pytest.raises(UserError, match=words):
        ask_at(address, monkeypatch)
        hub.pinned("org/other", tmp_path)


def test_a_full_disk_is_named(their_cache, tmp_path, monkeypatch):
    def download(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with hub_serving("org/tiny", COMMIT, FILES) as (address, _), pytest.raises(UserError, match="stored: No space"):
        ask_at(address, monkeypatch)
        hub.fetch(hub.pinned("org/tiny", tmp_path), tmp_path, weights=True)


def token_for(language, tokens, folder):
    is_marian = tokens.startswith(">>")
    (folder / ("source.spm" if is_marian else "other.model")).touch()
    (folder / ("vocab.json" if is_marian else "added_tokens.json")).write_text(json.dumps(tokens.split()))
    return language_tokens(folder, ("en", language), None)[1]


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        (NLLB, {"ps": "pbt_Arab", "qu": "quy_Latn", "ff": "fuv_Latn", "sr": "srp_Cyrl", "az": "azj_Latn"}),
        (">>por<< >>pob<<", {"pt": ">>por<<", "pt-PT": ">>por<<", "pt-BR": ">>pob<<"}),
        (">>pt<< >>pt_BR<< >>hbs<< >>srp_Latn<<", {"pt": ">>pt<<", "pt-BR": ">>pt_BR<<", "sr-Latn": ">>srp_Latn<<"}),
        (">>cmn<< >>cmn_Hans<< >>cmn_Hant<< >>yue_Hans<<", {"zh": ">>cmn_Hans<<", "zh-TW": ">>cmn_Hant<<"}),
        (">>cmn<< >>jpn<< >>jpn_Hira<<", {"zh": ">>cmn<<", "ja": ">>jpn<<"}),
    ],
)
def test_each_language_and_variety_gets_its_token(tmp_path, tokens, expected):
    assert {language: token_for(language, tokens, tmp_path) for language in expected} == expected


@pytest.mark.parametrize(
    ("language", "tokens", "offer"),
    [("sr-Latn", NLLB, "Did you mean 'srp_Cyrl'?"), ("qu", ">>quy<< >>quh<<", "'>>quh<<' or '>>quy<<'?")],
)
def test_only_tokens_of_the_same_language_are_offered(tmp_path, language, tokens, offer):
    with pytest.raises(UserError) as refusal:
        token_for(language, tokens, tmp_path)
    assert offer in str(refusal.value) and "srd" not in str(refusal.value)


def test_a_marian_vocabulary_may_lack_only_a_few_pieces(tmp_path):
    (model := tmp_path / "source.spm").write_bytes(learn_model(["the quick brown fox jumps over the lazy dog"], 20))
    pieces = usable_pieces(model)
    (tmp_path / "vocab.json").write_text(json.dumps(dict.fromkeys(pieces[1:], 0)))
    require_fitting_vocabulary(tmp_path)
    (tmp_path / "vocab.json").write_text(json.dumps(dict.fromkeys(pieces[::2], 0)))
    with pytest.raises(UserError, match="converted wrongly"):
        require_fitting_vocabulary(tmp_path)


def test_a_mark_is_made_plain_just_where_it_is_unknown(tmp_path):
    """As in OPUS-MT's big models, whose vocabulary has `▁–` and no `–`, and whose text is normalized by NFKC."""
    with (model := tmp_path / "target.spm").open("wb") as file:
        text = iter(["von 1914 – 1918 - 5-7 1/2 m2"] * 20)
        SentencePieceTrainer.train(
            sentence_iterator=text,
            model_writer=file,
            vocab_size=30,
            hard_vocab_limit=False,
            user_defined_symbols="▁–",
            minloglevel=2,
        )
    segment = target_segmenter(model, set(usable_pieces(model)) - {"–"})
    taught = {"1914–1918": "1914-1918", "5–7 – 5": "5-7 – 5", "½": "1/2", "m²": "m2"}
    assert {sentence: joined_pieces(" ".join(segment(sentence))) for sentence in taught} == taught
    assert changed_characters("5 m²", segment("5 m²")) == ["²"] and "<unk>" in segment("5 Ж")


@pytest.fixture
def planned(tmp_path):
    """Plans an experiment beside a Marian model's small files, and notes it as the folder's latest run."""
    sizes = {f"{side}_{key}": 2 for side in ("encoder", "decoder") for key in ("layers", "ffn_dim", "attention_heads")}
    config = {"model_type": "marian", "is_encoder_decoder": True, "activation_function": "swish", "d_model": 8}
    (model := tmp_path / "marian").mkdir()
    (model / "source.spm").write_bytes(learn_model(["a b"], 1))
    vocabulary = dict.fromkeys([*usable_pieces(model / "source.spm"), ">>por<<", ">>pob<<"], 0)
    files = {"config.json": json.dumps(config | sizes | {"vocab_size": 9}), "vocab.json": json.dumps(vocabulary)}
    for name, text in (files | {"model.safetensors": "", "a.tsv": "a\tb\n", "own.pt": ""}).items():
        (model / name).write_text(text)

    def plan(text, as_released=None):
        if as_released:
            provenance = json.loads((path := tmp_path / "e/provenance.json").read_text())
            as_released(provenance["settings"])
            path.write_text(json.dumps(provenance | {"setters": None}))
        (file := tmp_path / "e.yaml").write_text(
            f"data: {{source: en, target: pt-BR, train: {{file: marian/a.tsv}}}}\n{text}"
        )
        made = make_plan([file], [("results", str(tmp_path))])
        made.store()
        return made

    return plan


def test_a_start_has_the_defaults_of_a_fine_tuning(planned):
    training = planned("model: {start_from: ./marian}\ntraining: {steps: 77}").experiment.training
    assert (training.learning_rate, training.decay, training.steps) == (5e-5, "linear", 77)


@pytest.mark.parametrize(
    ("more", "rate"),
    [("extends: fine-tune", 5e-5), ("extends: small", 1e-3), ("extends: small\ntraining: {learning_rate: 1e-2}", 1e-2)],
)
def test_a_start_gets_a_tenth_of_a_rate_that_a_preset_means_for_random_weights(
    planned, tmp_path, monkeypatch, more, rate
):
    (small := tmp_path / "small.preset").write_text("training: {learning_rate: 1e-2}")
    presets = bundle.presets() | {"small": small}
    monkeypatch.setattr(bundle, "presets", lambda: presets)
    assert planned(f"model: {{start_from: ./marian}}\n{more}").experiment.training.learning_rate == rate


def test_a_folder_keeps_the_rate_and_the_token_that_it_was_made_with(planned):
    def as_released(settings):
        settings["training"]["learning_rate"], settings["model"]["start_from"]["languages"] = 5e-4, [None, ">>por<<"]

    text = "model: {start_from: ./marian}"
    assert planned(text).experiment.model.start_from.languages == [None, ">>pob<<"]
    for experiment in (planned(text, as_released).experiment, planned(text).experiment):
        assert (experiment.training.learning_rate, experiment.model.start_from.languages[1]) == (5e-4, ">>por<<")


@pytest.mark.parametrize(("merge", "is_reversible"), [("t h", False), ("￭ .</w>", True)])
def test_a_guide_reads_the_text_that_its_codes_were_learnt_from(planned, tmp_path, merge, is_reversible):
    (tmp_path / "codes").write_text(f"#version: 0.2\n{merge}\n")
    plan = planned("text: {reversible: true}\nguides: {own: {fairseq: marian/own.pt, codes: codes}}")
    assert (plan.experiment.guides["own"].text or plan.experiment.text).reversible == is_reversible


def test_a_folder_cannot_bring_a_trusted_guide_into_the_users_experiment(planned):
    planned("")
    guide = {"fairseq": "marian/own.pt", "trusted": True}
    assert not planned("", lambda settings: settings["guides"].update(theirs=guide)).experiment.guides
