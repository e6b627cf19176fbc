"""The commented config that `reportgen init` prints."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from reportgen.config import load_config
from reportgen.inputs.guessing.inferring import infer_settings
from reportgen.inputs.guessing.naming import run_names
from reportgen.inputs.loading import load_dataset

_COMMENTS = {
    "task": "binary, multiclass or regression",
    "positive": "the class that the scores, precision and recall are about",
    "baseline": "the run that the others are compared with",
    "primary_metric": "what the verdict rests on; `reportgen metrics` lists the choices",
}
_SUGGESTIONS = """
# Settings that you may want next. `reportgen schema` describes them all.
# title: Model comparison
# slices: [region, {{column: age, bins: [18, 35, 65]}}]
# columns: {{weight: w, group: patient, fold: cv_fold}}
# gates:
#   - {{metric: {metric}, {limit}}}
"""
_FIRST_GATES = {
    "binary": ("mcc", "min: 0.3"),
    "multiclass": ("f1_macro", "min: 0.5"),
    "regression": ("r2", "min: 0.5"),
}


def starter_config(paths: Sequence[str | os.PathLike[str]], given: Mapping[str, Any]) -> str:
    """The files are loaded as a build would load them, so the config is known to work."""
    sources = dict(zip(run_names(paths), (os.fspath(path) for path in paths), strict=True))
    settings, notes = infer_settings(sources, given)
    dataset = load_dataset(load_config(settings))
    if len(sources) > 1:
        settings.setdefault("baseline", next(iter(sources)))
    runs = settings.pop("runs")
    lines = ["# Build with `reportgen build THIS_FILE`. Paths are relative to this file."]
    lines += [_comment(note) for note in (*notes, *dataset.notes)]
    lines += ["", *_keys(settings), "", "runs:"]
    for run, data in zip(runs, dataset.runs, strict=True):
        lines += [
            f"  {' ' if at else '-'} {key}: {_flow(value)}" for at, (key, value) in enumerate(run.items())
        ]
        lines.append(
            "    " + _comment("reads " + ", ".join(f"{role}: {name}" for role, name in data.columns.items()))
        )
    metric, limit = _FIRST_GATES[settings["task"]]
    return "\n".join(lines) + "\n" + _SUGGESTIONS.format(metric=metric, limit=limit)


def _keys(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        line = f"{key}: {_flow(value)}"
        yield f"{line:<34}  # {_COMMENTS[key]}" if key in _COMMENTS else line


def _flow(value: Any) -> str:
    """On one line, and quoted unless it is a plain word that no YAML reader would take for something else."""
    if (
        isinstance(value, str)
        and re.fullmatch(r"[A-Za-z_][\w./-]*", value)
        and yaml.safe_load(value) == value
    ):
        return value
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    style = '"' if isinstance(value, str) else None
    text = yaml.safe_dump(
        [value], default_style=style, default_flow_style=True, allow_unicode=True, width=2**31
    )
    return text.strip()[1:-1]


def _comment(text: str) -> str:
    return "# " + "".join(character if character.isprintable() else " " for character in text)
