"""Every request to a remote store, and what one command remembers of the answers."""

import logging
import shutil
import tempfile
import threading
import uuid
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from reportgen.errors import DataError, ReportgenError
from reportgen.locations.credentials import Credentials
from reportgen.locations.failures import (
    Failure,
    RefusedError,
    changed_while_read,
    detail_of,
    explained,
    kind_of,
)
from reportgen.locations.filesystems import filesystem_of
from reportgen.locations.spelling import is_web

_Answer = TypeVar("_Answer")
_MARKS_OF_A_VERSION = ("ETag", "etag", "generation", "mtime")


class Address(NamedTuple):
    full: str  # with its credentials
    shown: str

    def __repr__(self) -> str:
        return self.shown


@dataclass(frozen=True)
class Entry:
    is_folder: bool
    size: int | None = None  # a web server need not tell
    mark: str | None = None  # changes with the content, in a store that has such a thing

    @classmethod
    def of(cls, info: Mapping[str, Any]) -> "Entry":
        if info["type"] == "directory":
            return _FOLDER
        marks = (str(info[key]).strip('"') for key in _MARKS_OF_A_VERSION if info.get(key))
        return cls(False, info.get("size"), next(marks, None))

    def may_be(self, other: "Entry") -> bool:
        """A listing may tell less of a file than a request for that file does."""
        pairs = ((self.size, other.size), (self.mark, other.mark))
        return all(None in pair or pair[0] == pair[1] for pair in pairs)


_FOLDER = Entry(is_folder=True)


class Store:
    """Each folder is listed once and each file downloaded once, so that all steps see the same files."""

    def __init__(self, credentials: Credentials | None = None) -> None:
        self.credentials = credentials or Credentials()
        self._entries: dict[str, Entry | None] = {}
        self._listings: dict[str, dict[str, Entry]] = {}
        self._walked: set[str] = set()
        self._copies: dict[str, Path] = {}
        self._unusable: dict[str, tuple[Failure, str]] = {}  # by host, so that many runs wait for it once
        self._failed_fetches: dict[str, str] = {}
        self._folder: Path | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type["Store"], tuple[Credentials]]:
        """Another process, such as a Spark executor, has none of this one's copies."""
        return Store, (self.credentials,)

    def entry(self, address: Address) -> Entry | None:
        parent, _, name = address.full.rpartition("/")
        if parent in self._listings:
            return self._listings[parent].get(name)
        if address.full not in self._entries:
            self._entries[address.full] = self.current_entry(address)
        return self._entries[address.full]

    def current_entry(self, address: Address) -> Entry | None:
        try:
            info = self._ask_afresh(address, lambda filesystem, name: filesystem.info(name))
        except RefusedError:
            # To one who may list only a part of a bucket, S3 refuses what is no key, such as a folder.
            if is_web(address.full) or self._is_listed_as_a_file(address):
                raise
            return _FOLDER if self.listing(address) else None
        return None if info is None else Entry.of(info)

    def _is_listed_as_a_file(self, address: Address) -> bool:
        infos = self._ask_afresh(address, lambda filesystem, name: filesystem.ls(name, detail=True)) or []
        return [info["name"] for info in infos] == [self._name_in_filesystem(address)]

    def listing(self, address: Address) -> Mapping[str, Entry]:
        if address.full not in self._listings:
            found = self._list(address, lambda filesystem, name: filesystem.ls(name, detail=True))
            self._listings[address.full] = {steps[0]: entry for steps, entry in found}
        return self._listings[address.full]

    def list_all_beneath(self, address: Address) -> None:
        """An object store lists a whole tree in one request for each thousand files, however many folders."""
        if any(f"{address.full}/".startswith(f"{top}/") for top in self._walked):
            return
        listings: dict[str, dict[str, Entry]] = {address.full: {}}
        found = self._list(address, lambda filesystem, name: filesystem.find(name, detail=True).values())
        for steps, entry in found:
            folder = address.full
            for step in steps[:-1]:
                listings[folder][step] = _FOLDER  # over the empty file by which some tools mark a folder
                folder = f"{folder}/{step}"
                listings.setdefault(folder, {})
            listings[folder].setdefault(steps[-1], entry)
        self._listings = listings | self._listings
        self._walked.add(address.full)

    def _list(self, address: Address, request: Callable[[Any, str], Any]) -> list[tuple[list[str], Entry]]:
        """The steps from the folder to each thing in it. Folders come last, and so win over their markers."""
        if is_web(address.full):
            return []
        infos = self._ask_afresh(address, request) or []
        name = self._name_in_filesystem(address)
        start = f"{name.strip('/')}/".lstrip("/")
        found = []
        for info in infos:
            inner = info["name"].strip("/")
            if inner.startswith(start):
                entry = _FOLDER if info["name"].endswith("/") else Entry.of(info)
                found.append((inner.removeprefix(start).split("/"), entry))
        return sorted(found, key=lambda item: item[1].is_folder)

    def _name_in_filesystem(self, address: Address) -> str:
        return self._ask(address, lambda _, name: name)

    def copy_of(self, address: Address) -> Path | None:
        return self._copies.get(address.full)

    def download(self, address: Address) -> Path:
        if address.full not in self._copies:
            listed, copy = self.entry(address), self._new_temporary_path()
            self._ask(address, lambda filesystem, name: filesystem.get_file(name, str(copy)))
            self.check_unchanged(address)
            if listed and listed.size not in (None, copy.stat().st_size):
                raise explained(Failure.NO_CONNECTION, address.shown, "only a part of it came")
            self._copies[address.full] = copy
        return self._copies[address.full]

    def fetch(self, address: Address, start: int, end: int) -> bytes:
        try:
            content: bytes = self._ask(
                address, lambda filesystem, name: filesystem.cat_file(name, start=start, end=end)
            )
            if len(content) != end - start:
                raise changed_while_read(address.shown)
        except DataError as error:
            self._failed_fetches[address.full] = str(error)
            raise
        return content

    def check_unchanged(self, address: Address) -> None:
        """Also that no fetch has failed: a step that only samples the file passes over its faults."""
        if address.full in self._failed_fetches:
            raise DataError(self._failed_fetches[address.full])
        listed, now = self.entry(address), self.current_entry(address)
        if not (listed and now and listed.may_be(now)):
            raise changed_while_read(address.shown)

    def _new_temporary_path(self) -> Path:
        with self._lock:
            if self._folder is None:
                self._folder = Path(tempfile.mkdtemp(prefix="reportgen-"))
                weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        return self._folder / uuid.uuid4().hex

    def remove_copies(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        self._folder, self._copies = None, {}

    def _ask_afresh(self, address: Address, request: Callable[[Any, str], _Answer]) -> _Answer | None:
        """None for what is absent. A filesystem outlives a build, and would answer from its old listings."""

        def afresh(filesystem: Any, name: str) -> _Answer | None:
            filesystem.invalidate_cache()
            try:
                return request(filesystem, name)
            except OSError as error:
                if kind_of(error) is Failure.ABSENT:
                    return None
                raise

        return self._ask(address, afresh)

    def _ask(self, address: Address, request: Callable[[Any, str], _Answer]) -> _Answer:
        """`request` gets the filesystem, and its name for the file."""
        host = "/".join(address.full.split("/")[:3])
        if host in self._unusable:
            kind, detail = self._unusable[host]
            raise explained(kind, address.shown, detail)
        try:
            return request(*filesystem_of(*address))
        except ReportgenError:
            raise
        except Exception as error:  # each filesystem lets through those of its own client
            kind, detail = kind_of(error), detail_of(error)
        if kind in (Failure.NO_CONNECTION, Failure.NO_CREDENTIALS):
            self._unusable[host] = kind, detail
        raise explained(kind, address.shown, detail)  # outside the handler, to hold no trace of that error


_VISITED: ContextVar[Store | None] = ContextVar("visited", default=None)


def current_store() -> Store:
    return _VISITED.get() or Store()


@contextmanager
def one_visit() -> Iterator[None]:
    """Within it, all URLs share their listings and downloads. The downloads are removed at its end."""
    store = Store()
    token = _VISITED.set(store)
    # gcsfs logs the text of a failed request, with a traceback, before it raises.
    logger = logging.getLogger("gcsfs")
    level = logger.level
    logger.setLevel(level or logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
        _VISITED.reset(token)
        store.remove_copies()
