"""A folder for rows that do not fit in memory, which is gone however the work ends."""

import pickle
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from reportgen.errors import OutputError

_KILLED_BY_SIGNAL = 128  # shells add the signal's number to this


class SpillFolder:
    """Only its owner can read or write it, so what is unpickled is what was written here."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._numbers = count()
        self._lock = threading.Lock()  # a thread that outlives the work must not add a file during removal

    def write(self, item: Any) -> Path:
        file = self.path / f"{next(self._numbers)}.pickle"
        try:
            with self._lock:
                stream = file.open("wb")
            with stream:
                pickle.dump(item, stream, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            raise self.unwritable(error.strerror or str(error)) from None
        return file

    def remove(self) -> None:
        with self._lock:
            shutil.rmtree(self.path)

    @staticmethod
    def read(file: Path) -> Any:
        with file.open("rb") as stream:
            return pickle.load(stream)

    def unwritable(self, cause: str) -> OutputError:
        return OutputError(
            f"Rows could not be spilled to {self.path.parent} ({cause}). Set TMPDIR to a folder on a disk "
            "with more room."
        )


@contextmanager
def spill_folder() -> Iterator[SpillFolder]:
    """Within the system's folder for temporary files, which TMPDIR sets."""
    with ExitStack() as cleanup:
        # By default SIGTERM ends Python at once, with no clean-up.
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_KILLED_BY_SIGNAL + number))
            cleanup.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        folder = SpillFolder(Path(tempfile.mkdtemp(prefix="reportgen-spill-")))
        cleanup.callback(folder.remove)
        yield folder
