"""The classes that run folders were logged with serve where the config names none."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.config import Config, TaskRules
from reportgen.inputs.sources.run_folders import RunFolder, agreed, agreed_positive


def with_logged_classes(config: Config, rules: TaskRules, folders: Sequence[RunFolder | None]) -> Config:
    """`folders` has None for a plain file, whose scores a logged order or positive class could misread."""
    settings = config.settings
    if any(reading.labels for reading in (settings, *settings.runs)):
        return config  # the logged names are those from before the renaming
    manifests = [folder.manifest if folder else None for folder in folders]
    classes = agreed([manifest.classes if manifest else None for manifest in manifests])
    logged = {"classes": tuple(classes or ()), "positive": agreed_positive(manifests)}
    unset = [key for key in rules.config_keys & logged.keys() if getattr(settings, key) is None]
    update = {key: logged[key] for key in unset if logged[key]}
    return replace(config, settings=settings.model_copy(update=update))
