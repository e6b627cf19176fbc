"""The pieces of a URL, as people write one in place of a path."""

import re

# A scheme has two letters at least, unlike a drive. In a chain (simplecache::s3://), others precede it.
START = re.compile(r"(?:\w+::)*([A-Za-z][A-Za-z0-9+._-]+):/{2,}")
_PARAMETERS = re.compile(r"\?(?=[\w.%-]+=|\(hidden)")
_SLASH_LOST = re.compile(r"^(s3a?|gs|gcs|abfss?|az|https?|s?ftp):/(?=[^/])", re.IGNORECASE)


def with_both_slashes(text: str) -> str:
    """A URL that has been through `Path` has lost one."""
    return _SLASH_LOST.sub(r"\1://", text)


def is_url(text: str) -> bool:
    return START.match(text) is not None


def protocol_of(url: str) -> str:
    return url.partition("://")[0].lower()


def is_web(url: str) -> bool:
    """Such an address names one file: a web server has no listing that can be trusted."""
    return protocol_of(url).rpartition("::")[2] in ("http", "https")


def names_one_file(text: str) -> bool:
    """Whatever wildcards it seems to have."""
    return is_url(text) and (is_web(text) or bool(split_query(text)[1]))


def split_query(url: str) -> tuple[str, str]:
    """The query keeps its question mark. Outside the web, one that starts no key=value is a wildcard."""
    mark = re.search(r"\?", url) if is_web(url) else _PARAMETERS.search(url)
    return (url[: mark.start()], url[mark.start() :]) if mark else (url, "")
