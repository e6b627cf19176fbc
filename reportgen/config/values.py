"""The kinds of value that keys take, and the ways in which people write them."""

import json
import math
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Discriminator,
    Field,
    JsonValue,
    Tag,
    WithJsonSchema,
)

from reportgen.config.document import Unquoted
from reportgen.config.limits import MAX_LEVELS
from reportgen.locations import without_credentials

NULLS = ("null", "Null", "NULL", "~")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _as_text(value: Any) -> Any:
    """A dict config may give a label as 1 or True."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else value


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("has no value. Give one, or leave the key out.")
    return text


def _path(text: str) -> str:
    if "\0" in text:
        raise ValueError(
            f"{without_credentials(text)!r} is not a path. Put a path with backslashes in single quotes."
        )
    return text


def _not_boolean(value: Any) -> Any:
    return str(value) if isinstance(value, bool) else value


def _as_whole(value: Any) -> Any:
    """Lets a count be written as 1e6."""
    try:
        return float(value) if isinstance(value, str) and float(value).is_integer() else _not_boolean(value)
    except ValueError:
        return value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) and value != "" else value


def _as_kept_values(value: Any) -> Any:
    """Null lets a run undo a top-level entry. Only in quotes does an empty value stand for empty cells."""
    if isinstance(value, Unquoted) and not value:
        raise ValueError('has no value. Give one or a list, or "" for empty cells.')
    if isinstance(value, Unquoted) and value in NULLS:
        return None
    if isinstance(value, dict) or value == []:
        raise ValueError("takes the value of the rows to keep, or a list of them, such as [test, holdout].")
    return [value] if isinstance(value, str | int | float) else value


def _as_new_label(value: Any) -> Any:
    """Null lets a run undo a top-level entry."""
    return None if isinstance(value, Unquoted) and value in NULLS else value


def _lone_item(value: Any) -> Any:
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


def _text_or_list(value: Any) -> str:
    return "<list>" if isinstance(value, list | tuple) else "<text>"


def _as_sheet(value: Any) -> Any:
    """Unquoted digits count from zero; anything else is a sheet's name."""
    if isinstance(value, Unquoted) and value.isascii() and value.isdigit() and len(value) < 10:
        return int(value)
    if type(value) is int and value >= 0:
        return value
    if isinstance(value, str):
        return _filled(str(value))
    raise ValueError(f"{value!r} is neither a sheet's name nor its position, from 0.")


def _as_separator(text: str) -> str:
    separator = "\t" if text.lower() in ("\\t", "tab") else text
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise ValueError(f'{text!r} cannot separate columns. Give one character in quotes, such as ";".')
    return separator


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is not a text encoding. Try utf-8, utf-16, cp1252 or gbk.") from None
    return name


def as_parameter(value: Any) -> JsonValue:
    """Strict JSON. A YAML scalar takes its type only if it would be written back with the same text."""
    if isinstance(value, dict):
        return {str(key): as_parameter(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_parameter(item) for item in value]
    if isinstance(value, Unquoted):
        try:
            typed: JsonValue = json.loads(value or "null")
            return typed if json.dumps(typed, allow_nan=False) == (value or "null") else str(value)
        except ValueError:
            return str(value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return str(value)


def choices_of(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in choices_of(inner)]


def in_own_case(value: Any, annotation: Any) -> Any:
    """A key that takes fixed words takes them in any letter case, such as PyCaret or a4."""
    choices = {choice.lower(): choice for choice in choices_of(annotation)}

    def as_listed(word: Any) -> Any:
        return choices.get(word.lower(), word) if isinstance(word, str) else word

    return [as_listed(word) for word in value] if isinstance(value, list) else as_listed(value)


def _as_switch_or_list(value: Any) -> Any:
    if isinstance(value, Unquoted) and value.lower() in _SWITCHES:
        return _SWITCHES[value.lower()]
    return value if isinstance(value, bool) else _as_list(value)


def _switch_or_list(value: Any) -> str:
    return "<switch>" if isinstance(value, bool) else "<list>"


def _as_level(text: str) -> float:
    written = text.strip()
    try:
        level = round(float(written.removesuffix("%")) / (100 if written.endswith("%") else 1), 12)
    except ValueError:
        level = math.nan
    if not 0 < level < 1:
        raise ValueError(f"{text!r} is not a level between 0 and 1. Write {{0.1: low, 0.9: high}}.")
    return level


def _by_rising_level(columns: dict[str, str]) -> dict[str, str]:
    """Each level gets one spelling, so 0.10 and 10% are both 0.1."""
    if not 0 < len(columns) <= MAX_LEVELS:
        raise ValueError(f"takes from 1 to {MAX_LEVELS} levels, each with its column, as in {{0.9: high}}.")
    column_of = {_as_level(text): column for text, column in columns.items()}
    if len(column_of) < len(columns):
        raise ValueError("gives a level twice. Keep one of them.")
    return {repr(level): column_of[level] for level in sorted(column_of)}


def shape(value: Any) -> str:
    return "<mapping>" if isinstance(value, dict | BaseModel) else "<text>"


SCALAR_SCHEMA = {"type": ["string", "number", "boolean", "null"]}  # null is a label too
FreeText = Annotated[str, BeforeValidator(_as_text), WithJsonSchema(SCALAR_SCHEMA)]
Text = Annotated[FreeText, AfterValidator(_filled)]
IS_PATH = AfterValidator(_path)
FilePath = Annotated[Text, IS_PATH]
Encoding = Annotated[Text, AfterValidator(_known_encoding)]
Separator = Annotated[FreeText, AfterValidator(_as_separator)]
Sheet = Annotated[int | str, BeforeValidator(_as_sheet)]

Number = Annotated[float, BeforeValidator(_not_boolean)]
Amount = Annotated[float, Field(ge=0), BeforeValidator(_not_boolean)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(_not_boolean)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_boolean)]
Count = Annotated[int, Field(ge=0), BeforeValidator(_as_whole)]
Size = Annotated[int, Field(gt=0), BeforeValidator(_as_whole)]

OneOrMore = BeforeValidator(_as_list)
KeptValues = Annotated[
    tuple[FreeText, ...] | None,
    BeforeValidator(_as_kept_values),
    WithJsonSchema({"anyOf": [SCALAR_SCHEMA, {"type": "array", "items": SCALAR_SCHEMA, "minItems": 1}]}),
]
NewLabel = Annotated[Text | None, BeforeValidator(_as_new_label)]
IdColumns = Annotated[
    Annotated[Text, Tag("<text>")] | Annotated[tuple[Text, ...], Tag("<list>")],
    Discriminator(_text_or_list),
    BeforeValidator(_lone_item),
]
ClassColumns = Annotated[
    Annotated[Text, Tag("<text>")] | Annotated[dict[Text, Text], Field(min_length=2), Tag("<mapping>")],
    Discriminator(shape),
]
QuantileColumns = Annotated[dict[Text, Text], AfterValidator(_by_rising_level)]
AllOrColumns = Annotated[
    Annotated[bool, Tag("<switch>")] | Annotated[tuple[Text, ...], Tag("<list>")],
    Discriminator(_switch_or_list),
    BeforeValidator(_as_switch_or_list),
    WithJsonSchema({"anyOf": [SCALAR_SCHEMA, {"type": "array", "items": SCALAR_SCHEMA, "minItems": 1}]}),
]
Parameters = Annotated[
    Annotated[FilePath, Tag("<text>")]
    | Annotated[dict[str, JsonValue], BeforeValidator(as_parameter), Tag("<mapping>")],
    Discriminator(shape),
]
CostOrCosts = Annotated[
    Annotated[Number, Tag("<text>")] | Annotated[dict[Text, Number], Tag("<mapping>")], Discriminator(shape)
]
