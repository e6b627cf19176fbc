"""Weka's CSV of predictions, as weka.classifiers.evaluation.output.prediction.CSV writes it.

A label follows its class's number, as in 2:spam. With -distribution, each class has a column in the order of
those numbers, of which only the first has a name, and a star marks the predicted class's probability.
"""

import re
from collections.abc import Collection, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs.tables.formats.delimited import Delimited
from reportgen.inputs.tables.formats.part import Chunks, Part, ReadAs

_FIRST_COLUMNS = ["inst#", "actual", "predicted", "error"]
_LABEL_COLUMNS = (1, 2)
_FIRST_SCORE = len(_FIRST_COLUMNS)
NUMBERED_LABEL = re.compile(r"(\d+):(.*)")


def as_weka_means_it(part: Part) -> Part:
    if isinstance(part, Delimited) and part.names[:_FIRST_SCORE] == _FIRST_COLUMNS:
        return _WekaPredictions(part)
    return part


class _WekaPredictions(Part):
    def __init__(self, text: Delimited) -> None:
        self._text = text
        self.notes = text.notes
        names = list(text.header)
        self._score_columns = range(_FIRST_SCORE, _FIRST_SCORE + 1)
        if names[_FIRST_SCORE : _FIRST_SCORE + 1] == ["distribution"]:
            end = next((at for at in range(_FIRST_SCORE + 1, len(names)) if names[at]), len(names))
            self._score_columns = range(_FIRST_SCORE, end)
            classes = self._classes_by_number()
            for number, at in enumerate(self._score_columns, 1):
                names[at] = f"distribution_{classes.get(number, f'class {number}')}"
            text.rename_columns(names)
        super().__init__(text.shown, text.names)

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        return self._cleaned(wanted, self._text.read(dict.fromkeys(wanted, "text")))

    def head(self, positions: Collection[int], rows: int) -> list[Chunks]:
        return self._cleaned(positions, self._text.head(positions, rows))

    def places(self, rows: Sequence[int]) -> list[str]:
        return self._text.places(rows)

    def _cleaned(self, positions: Collection[int], columns: list[Chunks]) -> list[Chunks]:
        return [
            [self._without_marks(chunk, at) for chunk in chunks]
            for at, chunks in zip(positions, columns, strict=True)
        ]

    def _without_marks(self, cells: pa.Array, at: int) -> pa.Array:
        cells = pc.utf8_trim_whitespace(cells)
        if at in _LABEL_COLUMNS:
            cells = _plain_labels(cells)
        if at in self._score_columns:
            cells = pc.utf8_ltrim(cells, "*")
        return pc.replace_substring_regex(cells, r"^\?$", "")

    def _classes_by_number(self) -> dict[int, str]:
        """The file names only those that some row has, or is predicted to have."""
        classes = {}
        for chunks in self._text.read(dict.fromkeys(_LABEL_COLUMNS, "text")):
            for chunk in chunks:
                cells = pc.utf8_trim_whitespace(chunk.unique())
                for cell, label in zip(cells.to_pylist(), _plain_labels(cells).to_pylist(), strict=True):
                    if (numbered := NUMBERED_LABEL.fullmatch(cell)) and label != "?":
                        classes[int(numbered[1])] = label
        return classes


def _plain_labels(cells: pa.Array) -> pa.Array:
    """Weka quotes a true label that has a space or a sign such as %, but not a predicted one."""
    is_quoted = pc.match_substring_regex(cells, r"^\d+:'.*'$")
    labels = pc.replace_substring_regex(cells, r"^\d+:(.*)$", r"\1")
    unquoted = pc.replace_substring_regex(pc.utf8_slice_codeunits(labels, 1, -1), r"\\(.)", r"\1")
    return pc.if_else(is_quoted, unquoted, labels)
