"""The audit's encoder: its vectors against torch's, and its way from the hub or a folder into an audit."""

import shutil
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest

from sgcl.config.audit import Audit
from sgcl.config.machine import Machine
from sgcl.pretrained.sentence_encoders import started_encoder
from sgcl.runtime.atomic import files_in
from sgcl.runtime.model_environment import copy_portable_files, process_variables
from tests.model.hub import hub_serving
from tests.running import WARM, WARM_PYTHON, command, settings, warm_server
from tests.warm import planned_rules, sgcl

SCRIPTS, CACHE = Path(__file__).with_name("scripts"), Machine().cache_folder
SENTENCES = ["a rather long sentence comes first", "no", "then another"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made") / "encoder"
    with warm_server(SCRIPTS / "import_transformers.py"):
        command(WARM_PYTHON, SCRIPTS / "make_encoder.py", folder, CACHE, *SENTENCES, env=process_variables(CACHE))
        yield folder


@pytest.fixture
def cache(tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/environments").symlink_to(CACHE / "environments")
    return tmp_path / "cache"


@pytest.mark.parametrize("pooling", ["first", "mean"])
def test_the_vectors_are_those_of_torch(made, cache, tmp_path, pooling):
    folder = shutil.copytree(made, tmp_path / "encoder")
    if pooling == "mean":
        (folder / "modules.json").unlink()
    machine = Machine(cache=str(cache), interpreter=str(WARM_PYTHON))
    with started_encoder(Audit(encoder=str(folder)), machine, gpus=0, threads=1) as embed:
        vectors = embed(SENTENCES)
    wanted = np.load(made.with_name("wanted.npz"))[pooling]
    cosines = vectors @ (wanted / np.linalg.norm(wanted, axis=1, keepdims=True)).T
    assert np.diag(cosines) == pytest.approx(1, abs=0.005) and cosines.argmax(axis=1).tolist() == [0, 1, 2]


def test_only_its_weights_are_fetched_and_changed_files_make_the_audit_stale(made, cache, tmp_path, monkeypatch):
    for code, word in (("en", "dog"), ("de", "Hund")):
        (tmp_path / f"a.{code}").write_text("".join(f"{word} {letter}{word}\n" for letter in ascii_lowercase))
    (tmp_path / "e.yaml").write_text("data: {source: en, target: de, train: {source: a.en, target: a.de}}")
    files = {str(file.relative_to(made)): file.read_bytes() for file in files_in(made)}
    options = settings(WARM | {"machine.cache": cache, "audit.encoder": "org/tiny", "audit.language": "false"})
    with hub_serving("org/tiny", "a" * 40, files | {"pytorch_model.bin": b"", "modeling.py": b""}) as (address, _):
        monkeypatch.setenv("HF_ENDPOINT", address)
        sgcl("run", "e.yaml", "fetch", *options, cwd=tmp_path)
    (cache / "environments").unlink()
    copy_portable_files(cache, tmp_path / "pack")
    (cache / "environments").symlink_to(CACHE / "environments")
    folder = tmp_path / "pack/hub/org--tiny" / ("a" * 40)
    assert {str(file.relative_to(folder)) for file in files_in(folder)} == files.keys()
    assert "It was not used" in sgcl("run", "e.yaml", "audit.tsv", *options, cwd=tmp_path)

    options += settings({"audit.encoder": folder})
    sgcl("run", "e.yaml", "audit.tsv", *options, cwd=tmp_path)
    assert not planned_rules("e.yaml", "audit.tsv", *options, cwd=tmp_path)
    (folder / "1_Pooling/config.json").write_text("{}")
    assert planned_rules("e.yaml", "audit.tsv", *options, cwd=tmp_path) == {"audit_corpus"}

    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    words = ["audit", "a.en", "a.de", "--languages", "en", "de", "--out", "out", "--encoder", folder]
    assert "needs config.json and model.safetensors" in sgcl(*words, cwd=tmp_path, status=2)
