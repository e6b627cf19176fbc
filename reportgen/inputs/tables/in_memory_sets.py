"""Sets of labels in memory, as Arrow's lists: of each row's labels, or of a 0 or 1 for each label."""

from collections.abc import Collection, Sized
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.errors import DataError
from reportgen.inputs.tables import arrow
from reportgen.inputs.tables.formats.python_values import cell_text
from reportgen.inputs.tables.in_memory import as_array, as_matrix, check_size, check_width, is_matrix

_COLLECTIONS = (list, tuple, set, frozenset)
_ROWS_IN_GLANCE = 100


def holds_label_sets(values: Any) -> bool:
    """Unlike one-hot classes, several targets, and batches that were never joined."""
    if _is_sparse(values):
        return bool((values.sum(axis=1) != 1).any())
    if not _is_nested(values):
        return False
    matrix = _numbers(values)
    if matrix is not None:
        return are_indicators(matrix) and bool((matrix.sum(axis=1) != 1).any())
    cells = _cells(values)
    if cells is None or all(cell is None or len(cell) == 1 for cell in cells):
        return False
    return all(map(_could_be_labels, filter(None, cells)))


def _could_be_labels(items: list[Any]) -> bool:
    return all(isinstance(item, str | int | np.integer) for item in items) and len(set(items)) == len(items)


def are_indicators(matrix: NDArray[Any]) -> bool:
    return matrix.dtype == bool or bool(((matrix == 0) | (matrix == 1)).all())


def are_scores(values: Any, *, are_expected: bool) -> bool:
    """Whole numbers could as well be labels, and 0s and 1s are."""
    matrix = None if _is_sparse(values) else _numbers(values)
    if matrix is None or are_indicators(matrix):
        return False
    return are_expected or bool((matrix != matrix.round()).any())


def as_label_sets(values: Any, name: str) -> pa.Array:
    """Flat text, such as news|sport, stays text."""
    if _is_sparse(values):
        check_width(values.shape[1], name)
        if not are_indicators(values.tocsr().data):
            raise DataError(
                f"{name} is a sparse matrix with values other than 0 and 1. Give scores as an array."
            )
        return _from_indicators(values.astype(bool).toarray(order="C"))
    check_size(values, name)
    matrix = _numbers(values)
    if matrix is not None and are_indicators(matrix):
        check_width(matrix.shape[1], name)
        return _from_indicators(matrix != 0)
    cells = _cells(values)
    if cells is None:
        return as_array(values, name)
    try:
        return pa.array(cells)
    except (pa.ArrowException, OverflowError):  # labels of mixed types
        return pa.array([None if cell is None else list(map(cell_text, cell)) for cell in cells])


def _is_sparse(values: Any) -> bool:
    return hasattr(values, "tocsr") and len(values.shape) == 2


def _is_nested(values: Any) -> bool:
    """From a glance at the first rows, so that flat values cost no time."""
    if len(getattr(values, "shape", ())) == 2:
        return True
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return bool(pa.types.is_nested(values.type))
    if not isinstance(values, Collection) or getattr(values, "ndim", 1) != 1:
        return False
    cells = [cell for cell in islice(values, _ROWS_IN_GLANCE) if not isinstance(cell, str | bytes)]
    return any(isinstance(cell, Sized) and getattr(cell, "ndim", 1) for cell in cells)


def _numbers(values: Any) -> NDArray[Any] | None:
    """None unless every row has as many numbers, and there are several."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf" and not np.ma.isMaskedArray(values):
        return np.asarray(values) if values.ndim == 2 and values.shape[1] > 1 else None
    try:
        array = as_array(values, "")
    except DataError:
        return None
    return as_matrix(array, "") if is_matrix(array) else None


def _cells(values: Any) -> list[list[Any] | None] | None:
    """Each row's labels, if every row has a collection of them or is missing."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        values = values.to_pylist()
    elif not isinstance(values, list | tuple):
        if getattr(values, "ndim", 1) == 2 and not hasattr(values, "tolist"):  # a frame
            return None
        values = values.tolist() if hasattr(values, "tolist") else getattr(values, "to_list", list)()
    cells = [cell.tolist() if hasattr(cell, "tolist") else cell for cell in values]
    if not any(isinstance(cell, _COLLECTIONS) for cell in cells):
        return None
    if not all(isinstance(cell, _COLLECTIONS) or _is_missing(cell) for cell in cells):
        return None
    return [list(cell) if isinstance(cell, _COLLECTIONS) else None for cell in cells]


def _is_missing(cell: Any) -> bool:
    return cell is None or type(cell).__name__ == "NAType" or (isinstance(cell, float) and np.isnan(cell))


def _from_indicators(has_label: NDArray[np.bool_]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(
        arrow.from_numpy(has_label.ravel().view(np.int8)), has_label.shape[1]
    )
