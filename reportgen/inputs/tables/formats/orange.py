"""Orange's header of three rows: the names, then each column's type, then its flags.

The forms are those that Orange/data/io_base.py reads and writes.
"""

import re
from collections.abc import Sequence

from reportgen.inputs.tables.formats.header import Row

_TYPES = {
    "continuous",
    "numeric",
    "discrete",
    "categorical",
    "string",
    "text",
    "time",
    "c",
    "n",
    "d",
    "s",
    "t",
}
_FLAG = re.compile(r"class|meta|weight|ignore|[cmwi]|.+=.*")


def count_annotation_rows(body: Sequence[Row], numbers: Sequence[int]) -> int:
    """How many of the rows beneath the names are Orange's. `numbers` show where empty ones stood."""
    if len(body) < 2:
        return 0
    flags_are_empty = numbers[1] > numbers[0] + 1
    if not flags_are_empty and not all(_FLAG.fullmatch(flag) for cell in body[1] for flag in _words(cell)):
        return 0
    count = 1 if flags_are_empty else 2
    columns = [
        (cell.strip(), {row[at].strip() for row in body[count:] if at < len(row)})
        for at, cell in enumerate(body[0])
        if cell.strip()
    ]
    are_types = all(_is_type(cell, values) for cell, values in columns)
    # Among classes such as a and b, a d is one more.
    all_are_letters = all(
        len(value) <= 1 and not value.isdigit() for cell, values in columns for value in {cell, *values}
    )
    return count if are_types and not all_are_letters else 0


def annotation_note(shown: str) -> str:
    return f"In {shown}, Orange's types and flags beneath the header were passed over."


def _is_type(cell: str, values: set[str]) -> bool:
    """A type's name, or the list of a categorical column's values."""
    if cell in values:
        return False
    words = _words(cell)
    return cell in _TYPES or (len(words) > 1 and values <= {*words, "", "?"})


def _words(cell: str) -> list[str]:
    """A space within a word has a backslash before it."""
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) ", cell.strip()) if word]
