"""Reading finds sides that are swapped or out of step."""

import re

import pytest

from sgcl.config.corpus import Corpus
from sgcl.config.data import Sources
from sgcl.corpus.reading import read_lines
from sgcl.errors import UserError
from sgcl.steps.text import read_corpus
from tests.running import table


@pytest.fixture
def sides(shared_data):
    return [list(read_lines(shared_data / "multi30k" / f"train.{code}.gz"))[:2000] for code in ("en", "de")]


def read(folder, files, check_sides=True):
    for name, columns in files.items():
        (folder / name).write_text("".join(f"{one}\t{other}\n" for one, other in zip(*columns, strict=True)))
    corpora = [Corpus(file=f"{folder}/*.tsv")]
    given = {"downloads": {}, "cache": folder, "mirror": None, "check_sides": check_sides}
    read_corpus.main(Sources(source="en", target="de", corpora=corpora, **given), folder / "pairs", folder / "origins")


def test_one_swapped_file_among_others_is_named(tmp_path, sides, caplog):
    files = {"a.tsv": sides, "b.tsv": [side[:30] for side in sides[::-1]]}
    with pytest.raises(UserError, match=r"b\.tsv: the sides are swapped.*`data\.check_sides: false`"):
        read(tmp_path, files)
    assert not (tmp_path / "pairs").exists()
    read(tmp_path, files, check_sides=False)
    assert "the sides are swapped" in caplog.text


def test_sides_out_of_step_are_noted_with_their_place(tmp_path, sides, caplog):
    english, german = sides
    read(tmp_path, {"a.tsv": sides})
    assert not caplog.messages and not table(tmp_path / "origins")[0]["out_of_step"]
    read(tmp_path, {"b.tsv": [english, [*german[:1000], "Neu.", *german[1000:-1]]]})
    noted = table(tmp_path / "origins")[0]["out_of_step"]
    assert re.search(r"b\.tsv, line (?:99\d|1,00\d): .* out of step.* 1 line below", noted) and noted in caplog.text
