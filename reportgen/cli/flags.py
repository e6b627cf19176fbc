"""The flags of `compare` and `init` that stand for config keys, in both directions."""

from collections.abc import Mapping
from typing import Any

_KEYS = ("task", "positive", "truth", "baseline", "engine")
_ROLES = ("y_true", "y_pred", "y_score", "id", "group", "time")


def settings_of(flags: Mapping[str, Any], runs: Mapping[str, str]) -> dict[str, Any]:
    """`flags` are a command's parameters by name, and `runs` its files by name."""
    settings: dict[str, Any] = {key: str(flags[key]) for key in _KEYS if flags.get(key) is not None}
    baseline = settings.get("baseline")
    if baseline is not None and baseline not in runs:  # a shell completes a path, and not a run's name
        settings["baseline"] = next((name for name, path in runs.items() if path == baseline), baseline)
    ids = list(flags["id"] or ())
    columns = {role: flags[role] for role in _ROLES} | {"id": ids if len(ids) > 1 else next(iter(ids), None)}
    if named := {role: column for role, column in columns.items() if column is not None}:
        settings["columns"] = named
    if flags["slices"]:
        settings["slices"] = list(flags["slices"])
    if flags["metrics"]:
        settings |= {"primary_metric": flags["metrics"][0], "metrics": list(flags["metrics"])}
    return settings


def flags_for(settings: Mapping[str, Any]) -> list[str] | None:
    """None if a key has no flag."""
    columns = settings.get("columns", {})
    if (
        settings.keys() - {*_KEYS, "columns", "slices", "metrics", "primary_metric"}
        or columns.keys() - _ROLES
    ):
        return None
    values = {key: settings[key] for key in _KEYS if key in settings} | columns
    values |= {"slice": settings.get("slices", []), "metric": settings.get("metrics", [])}
    words = []
    for key, value in values.items():
        for one in value if isinstance(value, list) else [value]:
            words += [f"--{key.replace('_', '-')}", one]
    return words
