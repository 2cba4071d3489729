"""The package as users install it, and what Snakemake's linter says of the workflow."""

import ast
import os
import re
import sys
import sysconfig
import venv
from importlib.metadata import packages_distributions

import tomllib
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from tests.running import ROOT, SNAKEMAKE, TINY, command, settings, table

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_demo_runs_from_a_wheel_in_any_folder(tmp_path):
    # As `python -m build` does it: the wheel from the source archive, so that both must be whole.
    command(sys.executable, "-m", "hatchling", "build", "--target", "sdist", "--directory", tmp_path, cwd=ROOT)
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-index", "--no-cache-dir"]
    command(*pip, "wheel", *offline, "--no-build-isolation", *tmp_path.glob("*.tar.gz"), cwd=tmp_path)
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"PATH": os.defpath}
    venv.create(place := tmp_path / "new environment", symlinks=True)
    command(*pip, "--python", place / "bin/python", "install", *offline, *tmp_path.glob("*.whl"), env=variables)
    # The libraries are borrowed, which saves minutes. Their folder's link to the checkout is not followed.
    [packages] = place.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    (elsewhere := tmp_path / "any folder").mkdir()
    tiny = settings(TINY | {"systems": "[vanilla]", "data.synthetic": "{train: 300, valid: 10, test: 10}"})
    command(place / "bin/sgcl", "run", "demo", *tiny, cwd=elsewhere, env=variables)
    assert [row["system"] for row in table(elsewhere / "results/demo/summary.tsv")] == ["vanilla"]
    where = command(place / "bin/python", "-c", "import sgcl.bundle as b; print(b.ROOT)", cwd=elsewhere, env=variables)
    assert where.strip() == str(packages / "sgcl/bundled")
    assert [*packages.glob("sgcl-*.dist-info/licenses/LICENSE")]
    shipped = [path.relative_to(ROOT) for path in (ROOT / "sgcl").rglob("*.*") if "__pycache__" not in path.parts]
    assert [path for path in shipped if not (packages / path).exists()] == []


def test_each_imported_library_is_declared():
    """The test above borrows its libraries, and so would not miss one."""
    nodes = [node for path in (ROOT / "sgcl").rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    imported = {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"sgcl"}
    model_packages = re.findall(r"- (\w+)", (ROOT / "envs/fairseq.yaml").read_text().lower())
    model_packages += re.findall(r"^(\w+)==", (ROOT / "envs/transformers.txt").read_text(), re.MULTILINE)
    # fairseq and transformers bring the last three.
    of_model_environment = {*model_packages, "omegaconf", "torch", "safetensors"}
    declared = {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"]}
    # These come with the library that they are a part of.
    imported = {name for name in imported if not name.startswith(("pydantic_core", "snakemake_interface"))}
    providers = packages_distributions()
    lacking = {name for name in imported if not declared & set(map(canonicalize_name, providers.get(name, [])))}
    assert {name.lower() for name in lacking} <= of_model_environment


def test_the_citation_file_describes_this_release():
    citation = YAML(typ="safe").load(ROOT / "CITATION.cff")
    assert (citation["version"], citation["license"]) == (PROJECT["version"], PROJECT["license"])


def test_the_linter_only_asks_for_conda_which_the_docs_explain(tmp_path):
    output = command(SNAKEMAKE, "--snakefile", ROOT / "Snakefile", "--lint", cwd=tmp_path, status=1)
    findings = set(re.findall(r"^    \* (.*?)\.?:$", output, re.MULTILINE))
    assert findings == {"Specify a conda environment or container for each rule"}
