"""The classes that run folders were logged with serve where the config names none."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.config import Config, TaskRules
from reportgen.inputs.sources.run_folders import RunFolder, agreed


def with_logged_classes(config: Config, rules: TaskRules, folders: Sequence[RunFolder | None]) -> Config:
    """`folders` has None for a plain file, whose scores a logged order or positive class could misread."""
    settings = config.settings
    if any(reading.labels for reading in (settings, *settings.runs)):
        return config  # the logged names are those from before the renaming
    logged = {}
    for key in rules.config_keys & {"classes", "positive"}:
        value = agreed([folder and getattr(folder.manifest, key) for folder in folders])
        if value and getattr(settings, key) is None:
            logged[key] = tuple(value) if isinstance(value, list) else value
    return replace(config, settings=settings.model_copy(update=logged))
