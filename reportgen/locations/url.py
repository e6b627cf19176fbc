"""A file or folder in a remote store, with those methods of `Path` that reading needs."""

import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from reportgen.locations.spelling import START, is_web, split_query
from reportgen.locations.store import Address, Entry, Store
from reportgen.locations.stream import Stream

_BUFFER_SIZE = 2**16
_DOWNLOADS_AT_ONCE = 8


@dataclass(frozen=True)
class Url:
    """Its text holds no credential. A request that fails raises a DataError, which holds none either."""

    text: str
    store: Store = field(compare=False, repr=False)

    def __str__(self) -> str:
        return self.text

    def __truediv__(self, inner: str | PurePath) -> "Url":
        """A query belongs to one file, and is left behind."""
        start, steps = self._start, list(self._path.parts)
        for step in PurePath(inner).parts:
            if step == ".." and len(steps) > 1:
                steps.pop()
            else:
                steps.append(step)
        return replace(self, text=start + "/".join(steps))

    @property
    def _start(self) -> str:
        """Such as s3://."""
        start = START.match(self.text)
        assert start
        return start[0]

    @property
    def _path(self) -> PurePosixPath:
        """From the bucket or host on."""
        return PurePosixPath(split_query(self.text)[0].removeprefix(self._start))

    @property
    def steps(self) -> tuple[str, ...]:
        """The bucket or host, with no user; the folders; and the name."""
        host, *rest = self._path.parts or [""]
        return host.rpartition("@")[2], *rest

    @property
    def name(self) -> str:
        return self._path.name

    @property
    def stem(self) -> str:
        return self._path.stem

    @property
    def suffix(self) -> str:
        return self._path.suffix

    @property
    def parent(self) -> "Url":
        return replace(self, text=self._start + "/".join(self._path.parts[:-1]))

    @property
    def parents(self) -> list["Url"]:
        """Up to the bucket or host."""
        return [self.parent, *self.parent.parents] if len(self._path.parts) > 1 else []

    def relative_to(self, folder: object) -> Path:
        assert isinstance(folder, Url)
        return Path(self._path.relative_to(folder._path))

    def absolute(self) -> "Url":
        return self

    def resolve(self) -> "Url":
        return self

    @property
    def entry(self) -> Entry | None:
        """As the store first told of it."""
        return self.store.entry(self._address) if self._path.parts else Entry(is_folder=True)

    def exists(self) -> bool:
        return self.entry is not None

    def is_file(self) -> bool:
        return self.entry is not None and not self.entry.is_folder

    def is_dir(self) -> bool:
        return self.entry is not None and self.entry.is_folder

    def iterdir(self) -> Iterator["Url"]:
        """Nothing, for what is not a folder."""
        return (self / name for name in self.store.listing(self._address) if name not in ("", ".", ".."))

    def list_all_beneath(self) -> None:
        """Makes a walk through its folders free of further requests."""
        self.store.list_all_beneath(self._address)

    def download(self) -> Path:
        """A temporary copy, which is made once."""
        return self.store.download(self._address)

    @property
    def copy(self) -> Path | None:
        return self.store.copy_of(self._address)

    def check_unchanged(self) -> None:
        """A copy was checked as it came."""
        if not self.copy:
            self.store.check_unchanged(self._address)

    def open(self, mode: str = "rb") -> io.BufferedReader:
        """Without a copy, only what is read is fetched. A web server may not allow that, so it gives one."""
        assert mode == "rb"
        size = self.entry.size if self.entry else None
        if self.copy or is_web(self.text) or size is None:
            return self.download().open("rb")
        return io.BufferedReader(Stream(size, partial(self.store.fetch, self._address)), _BUFFER_SIZE)

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    @property
    def _address(self) -> Address:
        return Address(self.store.credentials.restore(self.text), self.text)


def download_all(urls: Iterable[Url]) -> None:
    missing = [url for url in dict.fromkeys(urls) if not url.copy]
    if not missing:
        return
    pool = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE)
    try:
        list(pool.map(Url.download, missing))
    finally:
        pool.shutdown(cancel_futures=True)
