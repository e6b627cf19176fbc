"""Parses JSON, and says where a fault is."""

import json
from collections import Counter
from typing import Any

from reportgen.errors import DataError
from reportgen.inputs.problems import quoted

SHAPES_THAT_READ = 'Write a list of records, one record on each line, or {"columns": [...], "data": [...]}.'


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left to itself, json keeps the last."""
    record = dict(pairs)
    if len(record) < len(pairs):
        ((repeated, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(repeated)} is repeated")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_refuse_repeated_keys)


def as_record(row: Any) -> Any:
    """A classifier's pipeline gives each row as a bare list of {"label": ..., "score": ...}."""
    is_scores = isinstance(row, list) and row and isinstance(row[0], dict) and "score" in row[0]
    return {"y_proba": row} if is_scores else row


def parse_json(text: str, shown: str, line: int | None = None) -> Any:
    """`line` is where the text stands in its file, if it is only one line of it."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line = line or error.lineno
        fault = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    except RecursionError:
        fault = "it is nested too deeply"
    except ValueError as error:
        fault = str(error)
    place = f"{shown}, line {line}" if line else shown
    raise DataError(
        f"{place}: is not valid JSON ({fault}). Correct it or, if it is truncated, write it again."
    )
