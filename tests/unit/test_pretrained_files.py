"""What is told of a model from elsewhere before any job: where it lies, its languages and its vocabulary."""

import errno
import json

import huggingface_hub
import pytest
from huggingface_hub import constants

from sgcl.corpus.subwords.sentencepiece_model import learn_model, usable_pieces
from sgcl.errors import UserError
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
