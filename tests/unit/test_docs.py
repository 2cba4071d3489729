"""The manual says what the code does."""

import re
from typing import Annotated

from pydantic import Field

from docs.settings_tables import with_tables
from sgcl import bundle
from sgcl.config.corpus import Corpus
from sgcl.config.section import Name, OneOrMore, Section
from tests.running import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_reference_lists_each_setting_with_its_default():
    page = (ROOT / "docs/reference/settings.md").read_text()
    assert page == with_tables(page), "Run `make docs`."
    assert all(f"`{key}`" in (ROOT / "docs/reference/formats.md").read_text() for key in Corpus.model_fields)


def test_keys_inside_optional_named_and_listed_sections_reach_their_tables():
    class Inner(Section):
        least: int = 1
        size: int = 3
        """One | two."""

    class Outer(Section):
        named: dict[Name, Inner] = Field(default_factory=dict)
        """By name."""
        listed: Annotated[list[Inner], OneOrMore] | None = None
        optional: Inner | None = None

    header = "| Key | Default | Meaning |\n|---|---|---|\n"
    assert with_tables("<!-- keys: named -->\n\n| stale |\n\nText\n\n<!-- keys: * -->\n", Outer) == (
        f"<!-- keys: named -->\n\n{header}"
        "| `named` |  | By name. |\n"
        "| `named.NAME.least`, `named.NAME.size` | `1`, `3` | One \\| two. |\n"
        f"\nText\n\n<!-- keys: * -->\n\n{header}"
        "| `listed.N.least`, `listed.N.size` | `1`, `3` | One \\| two. |\n"
        "| `optional.least`, `optional.size` | `1`, `3` | One \\| two. |\n"
    )


def test_each_target_and_preset_is_documented():
    assert all(f"`{name}`" in (ROOT / "docs/reference/commands.md").read_text() for name in bundle.TARGETS)
    assert all(f"`{name}`" in (ROOT / "docs/reference/presets.md").read_text() for name in bundle.presets())


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], anchor
