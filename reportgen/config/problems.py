"""A fault in the settings, and pydantic's errors put in those terms."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, get_args

from pydantic_core import ErrorDetails

from reportgen.config.document import KeyPath
from reportgen.config.settings import Keys, Margin, Settings
from reportgen.config.values import choices_of
from reportgen.formatting import alternatives, listed
from reportgen.locations import without_credentials
from reportgen.task_names import TASK_NAMES

_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
_EXPECTED = {
    "string": "text",
    "float": "a number, such as 0.5 or 1e-3",
    "finite": "a finite number",
    "int": "a whole number",
    "bool": "true or false",
    "tuple": "a list, with '- ' before each item or [ ] around them",
    "dict": "keys with values, such as {key: value}",
}
_TASK_EXAMPLES = [f"`task: {TASK_NAMES[0]}`", *(f"`{name}`" for name in TASK_NAMES[1:])]
_REQUIRED = {
    "task": f"Add {alternatives(_TASK_EXAMPLES)}.",
    "runs": "Add one such as `runs: [{name: model, predictions: predictions.csv}]`.",
}


class Problem(NamedTuple):
    keys: KeyPath
    message: str
    depends_on: str | None = None  # a top-level key; if that is itself faulty, this problem may not be real


def suggestion(word: str, valid: Iterable[str]) -> str:
    """The nearest of `valid` as a question or, if none is near, all of them."""
    choices = list(valid)
    near = nearest(word, choices)
    return f"Did you mean {near!r}?" if near else f"Choose from {listed(choices, most=30)}."


def nearest(word: str, choices: Iterable[str]) -> str | None:
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word[:200].casefold(), folded, n=1)
    return folded[close[0]] if close else None


def _models_in(annotation: Any) -> Iterator[type[Keys]]:
    if isinstance(annotation, type) and issubclass(annotation, Keys) and annotation is not Margin:
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def valid_keys(model: type[Keys] = Settings, path: tuple[str, ...] = ()) -> dict[tuple[str, ...], list[str]]:
    """The keys that each mapping takes, by its path with list positions left out."""
    found = {path: [field.alias or name for name, field in model.model_fields.items()]}
    for name, field in model.model_fields.items():
        for inner in _models_in(field.annotation):
            found |= valid_keys(inner, (*path, name))
    return found


def _annotation_at(path: tuple[str, ...]) -> Any:
    annotation: Any = Settings
    for key in path:
        fields = next(_models_in(annotation)).model_fields
        annotation = {field.alias or name: field.annotation for name, field in fields.items()}[key]
    return annotation


def _unknown_key(key: str, path: tuple[str, ...]) -> str:
    valid = valid_keys()
    if re.fullmatch(r"\w+[:=]\S+", key):
        return "unknown key. Write it as `key: value`, with a space after the colon."
    home = min((other for other, keys in valid.items() if key in keys), key=len, default=None)
    if home is None:
        return f"unknown key. {suggestion(key, valid[path])}"
    near = nearest(key, valid[path])
    belongs = f"under `{'.'.join(home)}`" if home else "at the top level"
    return f"unknown key here; it belongs {belongs}." + (f" Or did you mean {near!r}?" if near else "")


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "a mapping"
    text = repr(without_credentials(value) if isinstance(value, str) else value)
    return text if len(text) <= 80 else text[:77] + "..."


def explain(error: ErrorDetails) -> Problem:
    keys = tuple(
        key for key in error["loc"] if key not in ("<text>", "<mapping>", "<list>", "<list>", "[key]")
    )
    return Problem(keys, _message(error, keys))


def _message(error: ErrorDetails, keys: KeyPath) -> str:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    path = tuple(key for key in keys if isinstance(key, str))
    if kind == "extra_forbidden":
        return _unknown_key(path[-1], path[:-1])
    if kind == "invalid_key":
        return _unknown_key(str(value), tuple(key for key in keys[:-1] if isinstance(key, str)))
    if kind == "missing":
        return f"this key is required. {_REQUIRED.get(path[-1], 'Add it.')}"
    if path == ("report", "accent"):
        return f'{_shown(value)} is not a colour. Give six hex digits in quotes, such as "#1f5fa8".'
    if value is None or (isinstance(value, str) and not value):
        return "has no value. Give one, in quotes if it starts with '#'."
    if type(value).__name__ == "DataFrame":
        return "takes no DataFrame. A frame stands only for the path of a table, such as `predictions`."
    if kind == "value_error":
        return str(context["error"])
    if kind == "literal_error":
        near = nearest(str(value), choices_of(_annotation_at(path)))
        hint = f" Did you mean {near!r}?" if near else ""
        return f"{_shown(value)} is not one of {context['expected']}.{hint}"
    if kind == "model_type":
        return f"got {_shown(value)}, but expected keys with values, from {listed(valid_keys()[path], 30)}."
    if kind == "too_short":
        return "give a column for each class, so two at least."
    for bound, words in _BOUNDS.items():
        if bound in context:
            hint = " Write 95% as 0.95." if path == ("confidence_level",) else ""
            return f"{value} is out of range: it must be {words} {context[bound]:g}.{hint}"
    return f"got {_shown(value)}, but expected {_EXPECTED.get(kind.split('_')[0], error['msg'])}."
