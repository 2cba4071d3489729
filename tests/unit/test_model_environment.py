"""Building, mending and packing the model environment with real rattler, from a tiny channel on loopback."""

import hashlib
import io
import json
import platform
import shutil
import ssl
import tarfile

import pytest
from rattler import Subdir

from sgcl import bundle
from sgcl.cli.experiments.pack import write_pack
from sgcl.config.corpus import Address
from sgcl.config.machine import Machine
from sgcl.corpus.download import fetch
from sgcl.errors import UserError
from sgcl.plan.planning import make_plan
from sgcl.runtime.atomic import write_json, write_lines
from sgcl.runtime.conda_settings import channel_address
from sgcl.runtime.model_environment import prefix_for, provide_environment
from sgcl.workflow.machine_checks import interpreter_findings
from tests.loopback import serve
from tests.running import command

# It notes what pip is asked for, and does enough of it.
PYTHON = """#!/bin/sh
prefix=$(dirname "$0")/..
echo "$@" > "$prefix/pip.txt"
for word; do case $word in --wheel-dir=*) touch "${word#*=}/tool-3-py3-none-any.whl";; esac; done
mkdir -p "$prefix/lib/python3.10/site-packages/tool-3.dist-info"
printf 'Name: tool\\nVersion: 3\\n' > "$prefix/lib/python3.10/site-packages/tool-3.dist-info/METADATA"
"""


def publish(folder, version):
    """Adds a release of the package `python` to the channel."""
    subdir = folder / "conda-forge" / str(Subdir.current())
    index = {"name": "python", "version": version, "build": "0", "build_number": 0, "subdir": subdir.name}
    index["depends"] = ["__glibc >=2.28"]
    files = {"bin/python": PYTHON, "version.txt": version}
    files |= {"info/files": "\n".join(files), "info/index.json": json.dumps(index)}
    for place in (subdir, subdir.with_name("noarch")):
        place.mkdir(parents=True, exist_ok=True)
        if not (place / "repodata.json").exists():
            (place / "repodata.json").write_text('{"packages": {}}')
    with tarfile.open(path := subdir / f"python-{version}-0.tar.bz2", "w:bz2") as archive:
        for name, text in files.items():
            (member := tarfile.TarInfo(name)).size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    listing = json.loads((subdir / "repodata.json").read_text())
    listing["packages"][path.name] = index | {"sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    (subdir / "repodata.json").write_text(json.dumps(listing))


@pytest.fixture
def channel(tmp_path, monkeypatch):
    """A company's mirror, which only `.condarc` names."""
    (definition := tmp_path / "tiny.yaml").write_text("channels: [conda-forge]\ndependencies: [python, pip: [tool]]")
    monkeypatch.setattr(bundle, "environment_definition", lambda cuda: definition)
    publish(tmp_path / "served", "3.1")
    with serve(tmp_path / "served") as server:
        # rattler looks for a compressed index in this way, and would take "not implemented" for a passing fault.
        monkeypatch.setattr(server.RequestHandlerClass, "do_HEAD", lambda self: self.send_error(404), raising=False)
        monkeypatch.setenv("CONDARC", str(tmp_path / "condarc"))
        (tmp_path / "condarc").write_text(f"mirrored_channels: {{conda-forge: ['{server.url('conda-forge')}']}}")
        yield server


@pytest.fixture
def machine(tmp_path):
    return Machine(cache=str(tmp_path / "cache"))


def version_in(python):
    return (python.parents[1] / "version.txt").read_text()


def test_a_purged_environment_is_built_again_with_the_versions_it_had(channel, machine, tmp_path):
    channel.faults = [503]
    python = provide_environment(machine, tmp_path / "results", None)
    assert version_in(python) == "3.1" and not channel.faults
    publish(channel.folder, "3.2")
    (python.parents[1] / "version.txt").unlink()
    assert version_in(provide_environment(machine, tmp_path / "results", None)) == "3.1"
    assert (python.parents[1] / "pip-constraints.txt").read_text() == "tool==3\n"
    shutil.rmtree(machine.cache_folder)
    assert version_in(provide_environment(machine, tmp_path / "other results", None)) == "3.2"


def test_a_results_folder_adds_no_package(channel, machine, tmp_path):
    stored = {"conda": ["python ==3.1 0", "other ==1 0"], "pip": ["other==1", f"tool @ {channel.url('tool.zip')}"]}
    write_json(tmp_path / f"fetched/{prefix_for(machine).name}.json", stored)
    prefix = provide_environment(machine, tmp_path, None).parents[1]
    assert (prefix / "pip.txt").read_text().endswith(".txt tool\n")
    assert (prefix / "pip-constraints.txt").read_text() == "other==1\n"


def test_a_companys_certificate_is_asked_for_and_then_used(channel, machine, tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", key]
    command("openssl", "req", "-x509", *new_key, "-out", certificate, "-subj", "/CN=company", *extensions)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    accept = channel.get_request
    channel.get_request = lambda: (context.wrap_socket((pair := accept())[0], server_side=True), pair[1])
    (tmp_path / "condarc").write_text((tmp_path / "condarc").read_text().replace("http:", "https:"))
    with monkeypatch.context() as patch, pytest.raises(UserError, match="REQUESTS_CA_BUNDLE"):
        patch.setattr("sgcl.runtime.environment_building._RETRIES", 0)
        provide_environment(machine, tmp_path / "results", None)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    assert version_in(provide_environment(machine, tmp_path / "results", None)) == "3.1"


def test_doctor_says_that_arm_has_no_fairseq(machine, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    [finding] = interpreter_findings(machine, on_cluster=False)
    assert finding.level == "problem" and "no fairseq for Linux on aarch64" in finding.text


def test_an_old_glibc_is_named_before_any_download(channel, machine, tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", "2.17"))
    with pytest.raises(UserError, match=r"needs glibc 2\.27 or later, and this machine has 2\.17"):
        provide_environment(machine, tmp_path, None)
    assert not channel.requests


@pytest.mark.parametrize(
    "text",
    [
        "channel_alias: https://mirror.example/",
        "custom_channels: {conda-forge: 'https://mirror.example'}",
        "channels: [defaults, 'https://mirror.example/conda-forge/']",
    ],
)
def test_each_way_of_naming_a_mirror_is_read(tmp_path, monkeypatch, text):
    monkeypatch.setenv("CONDARC", str(tmp_path / "condarc"))
    (tmp_path / "condarc").write_text(text)
    assert channel_address("conda-forge") == "https://mirror.example/conda-forge"


def test_a_pack_gives_a_site_without_internet_all_that_fetch_brings(channel, machine, tmp_path, monkeypatch):
    (channel.folder / "corpus.tsv").write_text("one\teins\n")
    data = {"source": "en", "target": "de", "train": {"file": "download:corpus"}}
    data["downloads"] = {"corpus": [address := channel.address("corpus.tsv")]}
    (tmp_path / "mine.yaml").write_text(json.dumps({"data": data, "machine": {"cache": machine.cache}}))
    plan, pack = make_plan([tmp_path / "mine.yaml"], [("results", str(tmp_path))]), tmp_path / "mirror/pack"
    provide_environment(machine, plan.folder, None)
    fetch([Address(**address)], machine.cache_folder, None)
    portable = ["hub/a--b/commit/model.safetensors", "environments/transformers-1/module.py"]
    for name in portable:
        write_lines(machine.cache_folder / name, [name])
    write_lines(mine := pack / "verified/corpus.en", ["mine"])
    (pack / "downloads").mkdir()
    (link := pack / "downloads/corpus.en").symlink_to(mine)
    write_pack(plan, pack)
    assert link.is_symlink() and link.read_text() == "mine\n"
    shutil.rmtree(machine.cache_folder)
    channel.requests.clear()

    site = Machine(cache=str(tmp_path / "site"))
    with monkeypatch.context() as patch, pytest.raises(UserError, match=r"needs glibc >=2\.28"):
        patch.setattr(platform, "libc_ver", lambda: ("glibc", "2.27"))
        provide_environment(site, tmp_path / "there", pack)
    assert version_in(provide_environment(site, tmp_path / "there", pack.parent)) == "3.1"
    assert {"--no-index", str(next(pack.rglob("*.whl")))} <= set((prefix_for(site) / "pip.txt").read_text().split())
    assert fetch([Address(**address)], site.cache_folder, pack).read_text() == "one\teins\n"
    assert [(site.cache_folder / name).read_text().strip() for name in portable] == portable
    assert not channel.requests
