"""The manual says what the code does."""

import json
import re

from sgcl import bundle
from sgcl.config.corpus import Corpus
from sgcl.config.data import Synthetic
from sgcl.config.experiment import Experiment
from sgcl.config.section import Section
from tests.running import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def setting_rows(section, prefix=""):
    for name, field in section.model_fields.items():
        inner = Synthetic if name == "synthetic" else field.annotation
        if isinstance(inner, type) and issubclass(inner, Section):
            yield from setting_rows(inner, f"{prefix}{name}.")
        else:
            default = "" if field.is_required() else f"`{json.dumps(field.default)}`".replace('"', "")
            default = re.sub(r"0\.0\d{9,}", lambda share: f"{round(300 * float(share[0]))}/300", default)
            yield f"| `{prefix}{name}` | {default} | {field.description} |"


def test_the_reference_lists_each_setting_with_its_default():
    page = (ROOT / "docs/settings.md").read_text()
    listed = [row for row in page.splitlines() if re.match(r"\| `[a-z_.]+` \|", row)]
    assert sorted(listed) == sorted(setting_rows(Experiment))
    assert all(f"`{key}`" in (ROOT / "docs/formats.md").read_text() for key in Corpus.model_fields)


def test_each_target_and_preset_is_documented():
    assert all(f"| `{name}` |" in (ROOT / "docs/commands.md").read_text() for name in bundle.TARGETS)
    assert all(f"| `{name}` |" in (ROOT / "docs/presets.md").read_text() for name in bundle.presets())


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], anchor
