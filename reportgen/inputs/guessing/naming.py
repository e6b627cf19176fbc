"""Names for runs that are given only as paths."""

import os
from collections.abc import Sequence
from pathlib import Path

from reportgen.inputs.tables.formats import format_of
from reportgen.inputs.tables.formats.text_file import COMPRESSIONS


def run_names(paths: Sequence[str | os.PathLike[str]]) -> list[str]:
    """The shortest distinct names: a.csv and b.csv give a and b, and so do a/out.csv and b/out.csv."""
    located = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
    steps = [_steps(path) for path in located]
    while len(set(steps)) > 1 and min(map(len, steps)) > 1 and len({step[-1] for step in steps}) == 1:
        steps = [step[:-1] for step in steps]
    names = [_shortest(step, set(steps)) for step in steps]
    spellings: dict[str, set[str]] = {}
    for name, path in zip(names, located, strict=True):
        spellings.setdefault(name, set()).add(path.name)
    names = [
        name + path.name.removeprefix(_steps(path)[-1]) if len(spellings[name]) > 1 else name
        for name, path in zip(names, located, strict=True)
    ]
    taken: list[str] = []
    for name in names:
        candidates = (name if number == 1 else f"{name} ({number})" for number in range(1, len(names) + 2))
        taken.append(next(candidate for candidate in candidates if candidate not in taken))
    return taken


def _steps(path: Path) -> tuple[str, ...]:
    """The folders and the stem. A glob is named after its start, or else its folder."""
    if "*" in path.name and not path.exists():
        start = path.name.split("*")[0].rstrip("-_.")
        path = path.parent if start in ("", "part") else path.with_name(start)
    if path.suffix.lower() in COMPRESSIONS:
        path = path.with_suffix("")
    if path.suffix and format_of(path):
        path = path.with_suffix("")
    return tuple(part.strip() or "run" for part in path.parts[1:]) or ("run",)


def _shortest(steps: tuple[str, ...], all_steps: set[tuple[str, ...]]) -> str:
    others = all_steps - {steps}
    length = next(
        (n for n in range(1, len(steps)) if all(other[-n:] != steps[-n:] for other in others)), len(steps)
    )
    return "/".join(steps[-length:])
