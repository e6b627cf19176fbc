"""Writes files so that a failure leaves the earlier ones whole."""

import os
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def write_atomically(folder: Path, contents: Mapping[str, bytes]) -> list[Path]:
    """Writes each file beside its target, and renames them only when all are on the disk.

    Libraries for this replace one file at a time, so a full disk would leave a new report beside old results.
    An OSError has the target as its `filename`.
    """
    drafts = {folder / name: folder / f".{name}.{uuid.uuid4().hex}.tmp" for name in contents}
    target = folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for target, draft in drafts.items():
            if target.is_dir():
                raise IsADirectoryError(0, "a folder has that name")
            with draft.open("xb") as file:
                file.write(contents[target.name])
                file.flush()
                os.fsync(file.fileno())
        for target, draft in drafts.items():
            draft.replace(target)
    except OSError as error:
        error.filename = target
        raise
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
    return list(drafts)
