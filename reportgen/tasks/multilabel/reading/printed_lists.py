"""Lists that were saved as text: ['a', 'b'], ["a","b"], ['a' 'b'], ('a',), {a,b}, [0 1 0] and set()."""

import ast
import json
import re

_BRACKETED = re.compile(r"\[(.*)\]|\((.*)\)|\{(.*)\}|(?:frozen)?set\(\{?(.*?)\}?\)", re.DOTALL)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_QUOTED}|[^()]*)\)")  # as NumPy 2 prints a list of its values
_ITEM = re.compile(rf"""\s*({_QUOTED}|[^,'"\s][^,]*?(?=\s*(?:,|$)))\s*,?""")
_NUMBERS = re.compile(r"(?:\s*(?:[-+]?[\d.]+(?:e[-+]?\d+)?|True|False)(?=\s|$))*\s*")
_SURELY_A_LIST = re.compile(r"""[\[({]\s*(['"]|np\.|[\])}]$)""")


def is_bracketed(text: str) -> bool:
    return _BRACKETED.fullmatch(text) is not None


def is_surely_a_list(text: str) -> bool:
    """Unlike a label in brackets, such as (none)."""
    return _SURELY_A_LIST.match(text) is not None


def items_of(text: str) -> list[str]:
    """Raises a ValueError for what is no flat and whole list. No code is run."""
    found = _BRACKETED.fullmatch(text)
    if found is None:
        raise ValueError(text)
    inner = _NUMPY_SCALAR.sub(r"\1", found[found.lastindex or 0]).strip()
    if _NUMBERS.fullmatch(inner):  # NumPy puts no commas between them
        items = inner.split()
    else:
        items, position = [], 0
        while position < len(inner):
            item = _ITEM.match(inner, position)
            if item is None:
                raise ValueError(text)
            items.append(item[1])
            position = item.end()
    return [_unquoted(item) for item in items]


def _unquoted(item: str) -> str:
    if item[0] not in "'\"":
        is_cut_short = "..." in item  # as NumPy and pandas print a long one
        if is_cut_short or item[0] in "[({" or item in ("None", "null", "nan"):
            raise ValueError(item)
        return item
    if "\\" not in item:
        return item[1:-1]
    try:
        return str(json.loads(item))
    except ValueError:
        try:
            return str(ast.literal_eval(item))
        except SyntaxError:
            raise ValueError(item) from None
