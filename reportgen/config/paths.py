"""Rewrites the paths in some settings, wherever a key takes one."""

from collections.abc import Callable, Collection
from typing import Any, get_args

from pydantic import BaseModel

from reportgen.config.document import KeyPath
from reportgen.config.settings import Settings
from reportgen.config.values import IS_PATH

Rewrite = Callable[[KeyPath, str], str]


def with_paths_rewritten(
    settings: Settings, rewrite: Rewrite, *, also_in: Collection[str] = (), not_in: Collection[str] = ()
) -> Settings:
    """`also_in` and `not_in` name keys whose values are to be rewritten too, or left alone."""

    def rewritten(value: Any, keys: KeyPath, is_open: bool) -> Any:
        if isinstance(value, BaseModel):
            changed = {}
            for key, field in type(value).model_fields.items():
                old = getattr(value, key)
                if key in not_in or (key == "params" and isinstance(old, dict)):
                    continue  # only a file of params is a path
                holds_paths = any(map(_takes_a_path, [field.annotation, *field.metadata]))
                new = rewritten(old, (*keys, key), holds_paths or key in also_in)
                if new != old:  # or the key would count as given, and win over a top-level one
                    changed[key] = new
            return value.model_copy(update=changed)
        if isinstance(value, dict):
            return {key: rewritten(item, (*keys, key), is_open) for key, item in value.items()}
        if isinstance(value, tuple):
            return tuple(rewritten(item, (*keys, at), is_open) for at, item in enumerate(value))
        return rewrite(keys, value) if is_open and isinstance(value, str) else value

    result: Settings = rewritten(settings, (), False)
    return result


def _takes_a_path(annotation: Any) -> bool:
    return annotation is IS_PATH or any(map(_takes_a_path, get_args(annotation)))
