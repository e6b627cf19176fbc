"""Imports what `--plugin` names. Nothing in a config ever leads here."""

import runpy
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from reportgen.errors import InputError
from reportgen.own_metrics.declaring import REGISTRY
from reportgen.own_metrics.failures import described


def import_plugins(plugins: Sequence[str]) -> None:
    """Each is the path of a Python file, or the name of a module."""
    once_each = {Path(plugin).resolve(): plugin for plugin in plugins}
    with REGISTRY.each_key_once():
        for plugin in once_each.values():
            try:
                _import(plugin)
            except InputError as error:
                raise type(error)(*(f"--plugin {plugin}: {problem}" for problem in error.problems)) from None
            except (Exception, SystemExit) as error:
                raise InputError(
                    f"--plugin {plugin}: importing it raised {described(error, plugin)}."
                ) from error


def _import(plugin: str) -> None:
    """Its own folder, or for a module the working one, can be imported from, as under `python`."""
    path = Path(plugin)
    is_module = all(part.isidentifier() for part in plugin.split(".")) and path.suffix != ".py"
    if is_module:
        sys.path.append(str(Path.cwd()))
        import_module(plugin)
    elif path.is_file():
        sys.path.append(str(path.resolve().parent))
        runpy.run_path(plugin, run_name=path.stem)
    else:
        raise InputError("there is no such file. Give the path of a Python file, or the name of a module.")
