"""The way forward when a command with no config meets a fault that only a config can settle."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from reportgen.errors import InputError
from reportgen.inputs import run_names
from reportgen.task_names import TASK_NAMES


@contextmanager
def offering_a_config(files: Sequence[str]) -> Iterator[None]:
    """`init` would meet the same fault, so the message holds a config to start from."""
    try:
        yield
    except InputError as error:
        if not error.needs_config:
            raise
        first_task, *other_tasks = TASK_NAMES
        lines = [
            error.problems[-1],
            "Such keys go in a config, for `reportgen build`. Start from:",
            f"  task: {first_task}  # or {', or '.join(other_tasks)}",
            "  runs:",
        ]
        for name, file in zip(run_names(files), files, strict=True):
            lines.append(f"    - {json.dumps({'name': name, 'predictions': file}, ensure_ascii=False)}")
        raise type(error)(*error.problems[:-1], "\n".join(lines)) from None
