"""The fsspec filesystem that serves a URL. Its credentials come from its own library's settings."""

import os
from typing import Any

from reportgen.errors import DataError, MissingDependencyError
from reportgen.locations.spelling import protocol_of

_INSTALL = 'Install it with `pip install "ml-reportgen[remote]"`.'
_S3 = ("s3", "s3a")
_GOOGLE = ("gs", "gcs")
_WEB = ("http", "https")
_PACKAGES = {
    **dict.fromkeys(_S3, "s3fs"),
    **dict.fromkeys(_GOOGLE, "gcsfs"),
    **dict.fromkeys(("abfs", "abfss", "adl", "az"), "adlfs"),
    **dict.fromkeys(_WEB, "aiohttp requests"),
    **dict.fromkeys(("sftp", "ssh"), "paramiko"),
    "hf": "huggingface_hub",
    "smb": "smbprotocol",
}
# These hold no files of their own: they wrap others, load pickles, fill in templates or start programs.
_NOT_STORES = {
    *("async_wrapper", "asyncwrapper", "dir", "generic"),
    *("blockcache", "cached", "filecache", "simplecache"),
    *("libarchive", "tar", "zip"),
    *("dask", "data", "dvc", "git", "reference"),
}
_ATTEMPTS = 2  # of s3fs, and within each of botocore. Their own five times five take minutes to give up.
_S3_SILENCE = 6  # seconds, in each of the four attempts
_WEB_SILENCE = 12  # for a HEAD, and then for a GET


def filesystem_of(url: str, shown: str) -> tuple[Any, str]:
    """The filesystem, and its own name for the file. Nothing is asked of the store yet."""
    protocol = protocol_of(url)
    if "::" in url:
        raise DataError(
            f"{shown}: a chain of URLs (::) is not opened, since some links of one can run code. Give the "
            "file's own URL."
        )
    if protocol in _NOT_STORES:
        raise DataError(f"{shown}: {protocol}:// is not opened, as it is no store. Give the file's own URL.")
    if protocol in (*_S3, *_GOOGLE) and "@" in shown.split("/")[2]:
        raise DataError(
            f"{shown}: {protocol}:// takes no credentials in the URL. Remove them: "
            f"{where_credentials_go(url)}"
        )
    try:
        import fsspec
    except ImportError:
        raise MissingDependencyError(f"{shown}: reading a URL needs fsspec. {_INSTALL}") from None
    try:
        fsspec.get_filesystem_class(protocol)
    except ValueError:
        raise DataError(
            f"{shown}: fsspec knows no protocol {protocol}://. Check its spelling, such as s3:// or gs://."
        ) from None
    except ImportError as error:
        packages = _PACKAGES.get(protocol) or getattr(error.__cause__, "name", None) or protocol
        raise MissingDependencyError(
            f"{shown}: {protocol}:// needs another package. Install it with `pip install {packages}`."
        ) from None
    configured = fsspec.config.conf
    filesystem, name = fsspec.url_to_fs(protocol + url[len(protocol) :], **_patience(protocol, configured))
    if protocol in _S3:
        filesystem.retries = _ATTEMPTS
    return filesystem, name


def _patience(protocol: str, configured: dict[str, Any]) -> dict[str, Any]:
    """Options by which a store that does not answer is given up on. What the user has set wins."""

    def over(defaults: dict[str, Any], option: str, protocols: tuple[str, ...]) -> dict[str, Any]:
        for one in protocols:
            defaults |= configured.get(one, {}).get(option, {})
        return {option: defaults}

    if protocol in _S3:
        retries = {} if "AWS_MAX_ATTEMPTS" in os.environ else {"retries": {"total_max_attempts": _ATTEMPTS}}
        return over({"read_timeout": _S3_SILENCE, **retries}, "config_kwargs", _S3)
    if protocol in _WEB:
        import aiohttp

        # Its own limit is five minutes for a whole download, however well that goes.
        timeout = aiohttp.ClientTimeout(total=None, sock_connect=_WEB_SILENCE, sock_read=_WEB_SILENCE)
        return over({"timeout": timeout}, "client_kwargs", _WEB)
    return {}


def where_credentials_go(url: str) -> str:
    protocol = protocol_of(url)
    if protocol in _S3:
        return "s3fs reads AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
    if protocol in _GOOGLE:
        return "gcsfs reads GOOGLE_APPLICATION_CREDENTIALS, or gcloud's login."
    if protocol in _WEB:
        return "a signed link may have expired."
    return f"fsspec reads them from its settings for {protocol}."
