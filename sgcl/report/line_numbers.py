"""Line numbers as a reader can look them up: each counted within the file that the table names."""

from pathlib import Path

from sgcl.config.data import HELD_OUT
from sgcl.corpus.origins import Origins
from sgcl.report.parts import Column
from sgcl.report.results import Results
from sgcl.results import layout


class LineNumbers:
    """For a table of one set's pairs. The lines of a held-out set are those of the training corpora."""

    def __init__(self, results: Results, set_name: str) -> None:
        data, table = results.experiment.data, layout.origins("train")
        self.columns, self._names, self._origins = [Column("line", "Line", "d")], data.corpus_names, None
        if set_name in data.test:
            self.note = f"Lines count from 1 in {Path(data.test[set_name].origin).name}."
        elif data.synthetic:
            self.note = f"Lines count from 1 in {layout.corpus('train' if set_name == HELD_OUT else set_name)}."
        elif len(data.train) == 1:
            self.note = f"Lines count from 1 in {Path(data.train[0].origin).name}."
        elif results.has(table):
            self.columns.insert(0, Column("corpus", "Corpus"))
            self.note, self._origins = "Lines count from 1 in each corpus.", Origins(results.folder / table)
        else:
            self.note = "Lines run on from one training corpus to the next."

    def cells(self, line: int) -> dict[str, str | int]:
        if not self._origins:
            return {"line": line}
        corpus, own_line = self._origins.place(line)
        return {"corpus": self._names[corpus], "line": own_line}
