"""Names of columns that suggest a group or a time."""

import re

_TIME_WORDS = {"date", "datetime", "day", "ds", "hour", "month", "period", "time", "timestamp", "week"}
_GROUP_WORDS = {
    *("id", "uid", "uuid", "key", "group", "cluster", "subject", "patient", "participant", "person"),
    *("user", "customer", "speaker", "session", "site", "store", "series", "device", "document"),
    *("client", "account", "household"),
}


def words_in(name: str) -> set[str]:
    """Of a name such as `patient_id` or `PatientID`, in lower case."""
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def is_named_like_time(name: str) -> bool:
    return bool(words_in(name) & _TIME_WORDS)


def is_named_like_group(name: str) -> bool:
    return bool(words_in(name) & _GROUP_WORDS)
