"""What to tell the user when a store fails: never a library's own words, which may quote a credential."""

import errno
import re
from collections.abc import Iterator
from enum import Enum, auto
from http import HTTPStatus

from reportgen.errors import DataError
from reportgen.locations.filesystems import where_credentials_go

# By name, since each library has classes of its own and may not be installed.
_NO_CREDENTIALS = re.compile(r"Credential|ProfileNotFound|Token\w*Error|RefreshError|Authentication")
_NO_CONNECTION = re.compile(r"Connect|Timeout|Payload|IncompleteRead|ResponseStreaming|gaierror|EOFError")
_NOT_TRUSTED = re.compile(r"SSL|Certificate")


class Failure(Enum):
    ABSENT = auto()
    REFUSED = auto()
    NO_CREDENTIALS = auto()
    NOT_TRUSTED = auto()
    NO_CONNECTION = auto()
    NO_ROOM = auto()
    CHANGED = auto()
    OTHER = auto()


class RefusedError(DataError):
    """The store is there, and will not give this."""


def kind_of(error: Exception) -> Failure:
    """The causes come first: over HTTP, fsspec reports every failure as a missing file."""
    causes = list(_causes(error))
    classes = " ".join(kind.__name__ for cause in causes for kind in type(cause).__mro__)
    status = _status(error)
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN) or _is_refusal(error):
        return Failure.REFUSED
    if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # it has become shorter
        return Failure.CHANGED
    if getattr(error, "errno", None) == errno.ENOSPC:
        return Failure.NO_ROOM
    if _NO_CREDENTIALS.search(classes):
        return Failure.NO_CREDENTIALS
    if _NOT_TRUSTED.search(classes):
        return Failure.NOT_TRUSTED
    if _NO_CONNECTION.search(classes):
        return Failure.NO_CONNECTION
    if isinstance(error, FileNotFoundError | NotADirectoryError) and status in (None, HTTPStatus.NOT_FOUND):
        return Failure.ABSENT
    return Failure.OTHER


def explained(kind: Failure, shown: str, detail: str) -> DataError:
    match kind:
        case Failure.ABSENT:
            return DataError(f"{shown}: there is no such file. Check the URL.")
        case Failure.REFUSED:
            return RefusedError(
                f"{shown}: the store refused access. Check the URL, and that the credentials may list and "
                f"read it: {where_credentials_go(shown)}"
            )
        case Failure.NO_CREDENTIALS:
            return DataError(
                f"{shown}: no usable credentials were found ({detail}). Set some: "
                f"{where_credentials_go(shown)}"
            )
        case Failure.NOT_TRUSTED:
            return DataError(
                f"{shown}: no secure connection could be made ({detail}). Check the certificate."
            )
        case Failure.NO_CONNECTION:
            return DataError(
                f"{shown}: the store is unreachable, or the connection was dropped ({detail}). Check the "
                "network and the store's address, and try again."
            )
        case Failure.NO_ROOM:
            return DataError(f"{shown}: there is no room for a copy. Set TMPDIR to a folder that has more.")
        case Failure.CHANGED:
            return changed_while_read(shown)
        case Failure.OTHER:
            return DataError(f"{shown}: cannot be read ({detail}). Check the URL and the store's settings.")


def changed_while_read(shown: str) -> DataError:
    return DataError(
        f"{shown}: changed while it was being read. Build again once the job that writes it has finished."
    )


def detail_of(error: Exception) -> str:
    status = _status(error)
    if status:
        return f"HTTP status {status}"
    is_wrapped = type(error) in (OSError, FileNotFoundError) and error.__cause__
    return type(error.__cause__ if is_wrapped else error).__name__


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Clients wrap the errors of the libraries beneath them in their own."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _is_refusal(error: Exception) -> bool:
    """gcsfs turns a 403 into a plain OSError."""
    return isinstance(error, PermissionError) or (
        type(error) is OSError and str(error).startswith("Forbidden")
    )


def _status(error: Exception) -> int | None:
    """Where aiohttp, gcsfs and botocore keep a response's."""
    for cause in _causes(error):
        response = getattr(cause, "response", None)
        metadata = response.get("ResponseMetadata", {}) if isinstance(response, dict) else {}
        for status in (vars(cause).get("status"), vars(cause).get("code"), metadata.get("HTTPStatusCode")):
            if isinstance(status, int) and status >= HTTPStatus.BAD_REQUEST:
                return status
    return None
