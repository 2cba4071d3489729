"""The curriculum as files for other toolkits, on a corpus small enough to work out by hand."""

import numpy as np
import pytest

from sgcl.errors import UserError
from sgcl.export.curriculum_files import RankedCorpus

# Cleaning has dropped lines 1 and 4.
CORPUS = '1\t\tleer\n2\t"Hi," he said\t„Hallo“\n3\t=1+1 & <b>\t二\n4\tsame\tsame\n7\tNA\tc\tmore\n12\td\tD\n'


def ranked(folder, ranking="2\t5.5\t2\n3\t80.0\t1\n7\t0.0\t2\n12\t61.25\t1\n", languages=("en", "de")):
    for name in ("corpus", "binarized"):
        (folder / name).mkdir(exist_ok=True)
    (folder / "corpus/train.pairs").write_text(CORPUS)
    np.save(folder / "binarized/lines.npy", [2, 3, 7, 12])
    (folder / "subsets.tsv").write_text(f"line\tscore\tsubset\n{ranking}")
    return RankedCorpus(folder, folder / "subsets.tsv", languages)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_the_table_has_the_raw_text_of_each_ranked_line(tmp_path):
    assert ranked(tmp_path).write_tsv(tmp_path / "out") == 4
    assert (tmp_path / "out").read_text().splitlines() == [
        "line\tscore\tsubset\tsource\ttarget",
        '2\t5.5\t2\t"Hi," he said\t„Hallo“',
        "3\t80.0\t1\t'=1+1 & <b>\t二",
        "7\t0.0\t2\tNA\tc",
        "12\t61.25\t1\td\tD",
    ]


def test_each_subset_has_a_file_for_each_side(tmp_path):
    ranked(tmp_path).write_subsets(tmp_path / "out")
    assert contents(tmp_path / "out") == {
        "subset-1.en": "=1+1 & <b>\nd\n",
        "subset-1.de": "二\nD\n",
        "subset-2.en": '"Hi," he said\nNA\n',
        "subset-2.de": "„Hallo“\nc\n",
    }


def test_the_worst_share_is_the_one_that_the_ranking_opens_last(tmp_path):
    assert ranked(tmp_path).write_filtered(0.25, 1, tmp_path / "out") == 3
    assert contents(tmp_path / "out")["train.de"] == "„Hallo“\n二\nD\n"
    by_length = ranked(tmp_path, "2\t5\t2\n3\t4\t2\n7\t1\t1\n12\t2\t1\n", languages=("en", "en"))
    by_length.write_filtered(0.25, 1, tmp_path / "out")
    assert contents(tmp_path / "out") == {"train.source": "=1+1 & <b>\nNA\nd\n", "train.target": "二\nc\nD\n"}


def test_a_ranking_of_another_corpus_writes_nothing(tmp_path):
    with pytest.raises(UserError, match=r"subsets\.tsv, line 3: does not fit"):
        ranked(tmp_path, "2\t5\t1\n5\t4\t2\n").write_subsets(tmp_path / "out")
    assert {path.name for path in tmp_path.iterdir()} == {"subsets.tsv", "corpus", "binarized"}
