"""When two spellings are one label, and the order in which labels are shown."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal

_NUMBER = re.compile(r"[+-]?([0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})([eE][+-]?[0-9]{1,3})?")
_PADDED = re.compile(r"[+-]?0[0-9]")
_CODE_WITH_E = re.compile(r"[0-9]+[eE][1-9][0-9]*")  # tools write 2e+01 or 2.0E1, and 2E1 is a name
_WHOLE_WITH_COMMA = re.compile(r"([+-]?[0-9]+),00?")
_BOOLEANS = {"true": "1", "false": "0"}

# Arrow reads these patterns too, so they keep to what its RE2 and Python share.
TIMESTAMP = (
    r"^(?P<day>\d{4}-\d\d-\d\d)[ T](?P<minute>\d\d:\d\d)(?::(?P<second>\d\d)(?P<fraction>\.\d+)?)?"
    r" ?(?P<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)?$"
)
_DAY = r"\d{4}-\d\d-\d\d|-?\d+ days"
# Each with what is kept of it: the zeros that end a fraction of a second, and then midnight.
NEEDLESS_IN_TIME = (
    (rf"^((?:(?:{_DAY}) \+?)?\d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)(Z|[+-]\d{{4}})?$", r"\1\2\3"),
    (rf"^({_DAY}) \+?00:00:00$", r"\1"),
)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").strip())


def as_number(label: str) -> Decimal | None:
    label = label.replace("−", "-").replace(",", ".")
    return Decimal(label) if _NUMBER.fullmatch(label) else None


def label_key(text: str) -> str:
    """Equal for all spellings of one label: 1, 1.0 and TRUE. Codes such as 007 and 1.10 stay as typed."""
    label = tidy(text)
    if is_boolean(label):
        return _BOOLEANS[label.lower()]
    if ":" in label:
        return _time_key(label)
    number = as_number(label)
    if number is None or _PADDED.match(label) or _CODE_WITH_E.fullmatch(label):
        return label
    if "," in label and not _WHOLE_WITH_COMMA.fullmatch(label):
        return label
    return str(int(number)) if number == int(number) else label


def _time_key(label: str) -> str:
    """Equal for all spellings of one time, whatever its unit and zone."""
    if found := re.match(TIMESTAMP, label):
        zone = (found["zone"] or "").replace("UTC", "Z")
        try:
            moment = datetime.fromisoformat(
                f"{found['day']} {found['minute']}:{found['second'] or '00'}{zone}"
            )
            if zone:
                moment = moment.astimezone(UTC).replace(tzinfo=None)
        except (ValueError, OverflowError):  # such as a 13th month
            return label
        label = f"{moment}{found['fraction'] or ''}{'Z' if zone else ''}"
    for pattern, kept in NEEDLESS_IN_TIME:
        label = re.sub(pattern, kept, label)
    return label


def new_names(labels: Mapping[str, str | None]) -> dict[str, str]:
    """The entries of the config's `labels` that hold, by the key of each old label."""
    return {label_key(old): tidy(new) for old, new in labels.items() if new is not None}


def is_boolean(label: str) -> bool:
    return label.lower() in _BOOLEANS


def is_fraction(label: str) -> bool:
    number = as_number(label)
    return number is not None and number != int(number)


def in_order(names: Iterable[str]) -> list[str]:
    """By value when all are numbers, and else as Python sorts text."""
    ordered = sorted(names)
    numbers = {name: as_number(label_key(name)) for name in ordered}
    if None in numbers.values():
        return ordered
    return sorted(ordered, key=lambda name: numbers[name] or 0)


def same_label(text: str, classes: Sequence[str]) -> int | None:
    """The index of the class that a label in the config means."""
    key = label_key(text)
    return next((index for index, name in enumerate(classes) if label_key(name) == key), None)


def loose_name(name: str) -> str:
    """Equal for headers that differ only in letter case, or in how their words are joined."""
    return re.sub(r"(?<=[^\s_-])[\s_-]+", "_", unicodedata.normalize("NFKC", tidy(name)).casefold())
