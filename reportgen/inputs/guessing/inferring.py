"""Works out the settings for files that come with no config, and asks when it cannot."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from reportgen.config import Config, load_config
from reportgen.errors import ConfigError, InputError
from reportgen.formatting import percent
from reportgen.inputs.columns.opening import Frames, Opener
from reportgen.inputs.columns.roles import Known, RoleFinder, Roles
from reportgen.inputs.guessing.tasks import Target, infer_task
from reportgen.inputs.problems import Problems, all_quoted
from reportgen.inputs.spelling import in_order, label_key
from reportgen.inputs.tables.table import Table
from reportgen.inputs.tables.values import Labels
from reportgen.task_names import TaskName

_RARE = 0.1
_READING_KEYS = ("truth", "align", "columns", "layout", "score_kind", "read", "slices", "classes", "positive")


def infer_settings(
    sources: Mapping[str, str], given: Mapping[str, Any], frames: Frames | None = None
) -> tuple[dict[str, Any], list[str]]:
    """A full config for these runs (name: path), and sentences on what was inferred. What is `given` wins."""
    if "runs" in given:
        raise ConfigError("`runs` cannot be a setting here, since the files or frames are the runs.")
    runs: list[dict[str, Any]] = [{"name": name, "predictions": path} for name, path in sources.items()]
    settings = {**given, "runs": runs}
    may_be_binary = str(given.get("task", "binary")).lower() == "binary"
    notes = _Survey(settings, frames).complete() if may_be_binary else []
    return {"task": settings["task"]} | settings, notes


def _probe(settings: Mapping[str, Any]) -> Config:
    """The keys that bear on reading, under a task that they suit."""
    keys = {key: settings[key] for key in (*_READING_KEYS, "runs") if key in settings}
    try:
        return load_config(keys | {"task": "binary"})
    except ConfigError:
        if "task" in settings or "positive" in settings:
            raise
    return load_config(keys | {"task": "multiclass"})


def _continuous(predicted: Target | None) -> bool:
    return predicted is not None and predicted.is_continuous


class _Survey:
    """Reads only headers and labels. Other faults are left to the full read, which knows the task."""

    def __init__(self, settings: dict[str, Any], frames: Frames | None) -> None:
        self._settings = settings
        config = _probe(settings)
        self._given, self._opener = config.settings, Opener(config, frames)
        self._known = Known()
        self._notes: list[str] = []
        self._tables: list[Table] = []
        problems = Problems()
        for run in self._given.runs:
            with problems.gathered():
                self._tables.append(self._opener.table(run.predictions or "", self._given))
        problems.check()

    def complete(self) -> list[str]:
        settings, true = self._settings, self._true_values()
        if "task" not in settings:
            settings["task"], reason = self._task(true)
            self._notes.append(f"The task was inferred to be {settings['task']}, as {reason}.")
        if settings["task"].lower() == "binary" and true.labels and len(true.keys) <= 2:
            positive = self._positive(true)
            runs = zip(settings["runs"], self._tables, strict=True)
            scored = [self._has_scores(run, table, true) for run, table in runs]
            if all(scored) and "primary_metric" not in settings:
                self._allow_for_rare_positives(true.labels, positive)
        return self._notes

    def _true_values(self) -> Target:
        given = self._given
        table = self._opener.table(given.truth, given) if given.truth else self._tables[0]
        column = RoleFinder(table, given, given, "truth" if given.truth else "main", Known()).true_column()
        true = Target.read(table, column)
        if given.truth:
            self._known = Known(column, true.labels.spellings if true.labels else ())
        return true

    def _roles(self, table: Table) -> Roles:
        with suppress(InputError):
            return RoleFinder(table, self._given, self._given, "main", self._known).find()
        return Roles()

    def _predicted(self, table: Table, roles: Roles) -> Target | None:
        with suppress(InputError):
            if "y_pred" in roles.columns:
                return Target.read(table, roles.columns["y_pred"])
        return None

    def _task(self, true: Target) -> tuple[TaskName, str]:
        if classes := self._given.classes:
            return "binary" if len(classes) == 2 else "multiclass", f"`classes` lists {len(classes):,}"
        if self._given.positive is not None:
            return "binary", "a positive class is named"
        roles = self._roles(self._tables[0]) if true.labels else Roles()
        scored = len(roles.y_proba)
        if "y_score" in roles.columns and "y_score" not in roles.guessed and "y_pred" not in roles.columns:
            scored = len(true.keys)  # a list for each row, if there are more than two classes
        predicted = self._predicted(self._tables[0], roles)
        if len(true.keys) > 2 and true.is_numeric and not scored and not _continuous(predicted):
            # A baseline of whole numbers, such as the last count, does not make the others' amounts classes.
            others = (self._predicted(table, self._roles(table)) for table in self._tables[1:])
            predicted = next(filter(_continuous, others), predicted)
        return infer_task(true, predicted, scored)

    def _positive(self, true: Target) -> str:
        if self._given.positive is not None:
            return label_key(self._given.positive)
        keys = set(map(label_key, self._given.classes or ())) or true.keys
        if keys <= {"0", "1"} or keys <= {"-1", "1"}:
            return "1"
        raise InputError(
            f"{true.where}: which of the labels {all_quoted(in_order(keys))} is the positive class? "
            "Say so with --positive (in Python, positive=)."
        )

    def _has_scores(self, run: dict[str, Any], table: Table, true: Target) -> bool:
        """Many people call a probability y_pred. If so, this names it as the run's y_score."""
        roles = self._roles(table)
        if roles.has_scores or self._given.columns.y_pred or true.is_continuous:
            return roles.has_scores
        predicted = self._predicted(table, roles)
        if predicted is None or not predicted.is_continuous:
            return False
        run["columns"] = {"y_score": roles.columns["y_pred"]}
        self._notes.append(f"The values in {predicted.where} are not labels, so they were taken as scores.")
        return True

    def _allow_for_rare_positives(self, true: Labels, positive: str) -> None:
        share = true.count(positive) / max(int(np.count_nonzero(true.codes >= 0)), 1)
        if 0 < share < _RARE:
            self._settings["primary_metric"] = "average_precision"
            self._notes.append(
                f"Only {percent(share)} of the rows are positive, so the primary metric is average precision."
            )
