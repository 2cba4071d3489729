"""Line numbers as a reader can look them up: each counted within the file that the table names."""

import os

from sgcl.corpus.origins import Origins
from sgcl.report.parts import Column
from sgcl.report.results import Results
from sgcl.results import layout


class LineNumbers:
    """For a table of one set's pairs. The lines of a held-out set are those of the training corpora."""

    def __init__(self, results: Results, set_name: str) -> None:
        data = results.experiment.data
        table = layout.origins(set_name if set_name in data.test else "train")
        self._origins = Origins(results.folder / table if results.has(table) else None)
        files = [part.file for parts in self._origins.parts for part in parts]
        # The folder that all files share is left out.
        self._shared = os.path.commonprefix(files).rfind("/") + 1  # noqa: RUF071 (cut at a slash)
        self._has_several = len(files) > 1
        self.columns = [*[Column("corpus", "File")] * self._has_several, Column("line", "Line", "d")]
        where = "each file" if self._has_several else files[0][self._shared :] if files else layout.corpus(set_name)
        self.note = f"Lines count from 1 in {where}."

    def cells(self, line: int) -> dict[str, str | int]:
        if not self._has_several:
            return {"line": line}
        place = self._origins.place_in_file(line)
        return {"corpus": place.file[self._shared :], "line": place.line}
