"""Tables stay text in a spreadsheet, and come back as they were given."""

from sgcl.runtime.tables import read_table, write_table
from tests.running import table


def test_only_what_a_spreadsheet_would_run_gets_an_apostrophe(tmp_path):
    formulas = ["=1+1", " =A1", '"=A1"', "+49 30 1", "- Hello", "@SUM(1)", "-1+A1"]
    texts = ["a = b", "-1.5", "-1e-05", "'tis", '"Hi," he said', ""]
    write_table(
        path := tmp_path / "t.tsv", ["cell", "number"], [{"cell": one, "number": -1} for one in formulas + texts]
    )
    assert [row["cell"] for row in table(path)] == [*(f"'{one}" for one in formulas), *texts]
    assert read_table(path) == [{"cell": one, "number": "-1"} for one in formulas + texts]
