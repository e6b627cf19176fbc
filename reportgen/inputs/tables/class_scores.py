"""A table's scores, where each row says which class each one is for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Codes, Floats, Mask
from reportgen.config import MAX_CLASSES
from reportgen.errors import DataError
from reportgen.inputs.spelling import in_order, label_key, tidy
from reportgen.inputs.tables import arrow, vectors
from reportgen.inputs.tables.plain_types import plain
from reportgen.inputs.tables.texts import factorize, to_label_texts

Fault = Callable[[Mask, str, str], DataError]  # from the faulty rows, what is wrong with them, and the fix


@dataclass(frozen=True, eq=False)
class ClassScores:
    classes: Sequence[str]
    lengths: Codes  # how many scores each row has
    codes: Codes  # each score's class; those of all the rows stand end to end
    values: Floats

    @classmethod
    def of(
        cls, names: Sequence[pa.Array], scores: Sequence[pa.Array], where: str, fault: Fault
    ) -> "ClassScores":
        """`names` and `scores` are two columns of lists, in chunks."""
        lists = [vectors.to_lists(chunk) for chunk in scores]
        lengths = np.concatenate([chunk.lengths for chunk in lists]).clip(0)
        if (faulty := np.concatenate([chunk.faulty for chunk in lists])).any():
            raise fault(faulty, "is not a list of numbers", "Give each class one number.")
        name_counts = np.concatenate([arrow.to_codes(pc.list_value_length(chunk)) for chunk in names]).clip(0)
        if (uneven := name_counts != lengths).any():
            raise fault(uneven, "does not have one score for each class that its row names", "Correct it.")
        classes, codes = _class_codes(names, where)
        if not classes:
            raise DataError(f"{where}: names no class in any row. Check that this column holds the scores.")
        found = cls(classes, lengths, codes, np.concatenate([chunk.values for chunk in lists]))
        found._check(fault)
        return found

    @property
    def lists_every_class(self) -> bool:
        """A row with no scores at all is only a missing value."""
        return bool(np.isin(self.lengths, (0, len(self.classes))).all())

    def as_matrix(self) -> Floats:
        matrix = np.full((len(self.lengths), len(self.classes)), np.nan, order="F")
        matrix[vectors.row_of_each_value(self.lengths), self.codes] = self.values
        return matrix

    def highest(self) -> tuple[Codes, Floats]:
        """Each row's class with the highest score, the first listed in a tie, and that score."""
        rows = vectors.row_of_each_value(self.lengths)
        highest_first = np.lexsort((-self.values, rows))
        has_scores = self.lengths > 0
        best = highest_first[(np.cumsum(self.lengths) - self.lengths)[has_scores]]
        codes, values = np.full(len(self.lengths), -1), np.full(len(self.lengths), np.nan)
        codes[has_scores], values[has_scores] = self.codes[best], self.values[best]
        incomplete = rows[np.isnan(self.values)]
        codes[incomplete], values[incomplete] = -1, np.nan
        return codes, values

    def _check(self, fault: Fault) -> None:
        rows = vectors.row_of_each_value(self.lengths)
        faulty = np.zeros(len(self.lengths), dtype=bool)
        faulty[rows[(self.codes < 0) | np.isinf(self.values)]] = True
        if faulty.any():
            raise fault(faulty, "has a score with no class, or an infinite score", "Correct it.")
        pairs = np.sort(rows * MAX_CLASSES + self.codes)
        faulty[pairs[1:][pairs[1:] == pairs[:-1]] // MAX_CLASSES] = True
        if faulty.any():
            raise fault(faulty, "has two scores for one class", "Give each class one score in a row.")


def _class_codes(names: Sequence[pa.Array], where: str) -> tuple[list[str], Codes]:
    """The classes in sorted order, and each name's position among them, or -1 for an empty one."""
    spellings: dict[str, str] = {}  # by key
    pieces = []
    for chunk in names:
        distinct, positions = factorize(plain(chunk.flatten()), where)
        texts = [tidy(text or "") for text in to_label_texts(distinct[: 2 * MAX_CLASSES], where).to_pylist()]
        spellings |= {label_key(text): text for text in texts if text}
        if len(spellings) > MAX_CLASSES or len(distinct) > len(texts):
            raise DataError(
                f"{where}: names more than {MAX_CLASSES:,} classes, which is the limit. Check that this "
                "column holds the scores of classes."
            )
        pieces.append((texts, positions))
    classes = in_order(spellings.values())
    code_of = {label_key(name): code for code, name in enumerate(classes)}
    codes = []
    for texts, positions in pieces:
        code_at_position = [*(code_of.get(label_key(text), -1) for text in texts), -1]  # the last is for -1
        codes.append(np.array(code_at_position, dtype=np.int32)[positions])
    return classes, np.concatenate(codes)
