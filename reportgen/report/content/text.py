"""Keeps users' text as text, and within bounds."""

import re
import unicodedata
from itertools import accumulate

# Control characters, direction overrides, lone surrogates and non-characters: XML forbids some of
# them, and the others would hide or reorder the text around them.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]|~$!]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= |$)|^[#=]|#(?=\u2060?$)|(?<=\d)[.)](?= )"
)
# What GitHub and GitLab would turn into a mention, a reference, an emoji or a link.
_LINK_STARTS = re.compile(r"([@#!:](?=[^\s\d])|[@#!](?=\d)|\bwww(?=\.))", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def printable(text: str) -> str:
    """Writes out what cannot be shown, such as \\x07, so that different names still look different."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def breakable_pieces(text: str) -> list[str]:
    """The pieces of a long name, path or set of labels, between which a line may break."""
    return re.split(r"(?<=[_/=|])(?=.)", text)


def is_wide(character: str) -> bool:
    """As in Chinese."""
    return unicodedata.east_asian_width(character) in "WF"


def clipped(text: str, most: int) -> str:
    """At most that many characters, where a wide one counts as two."""
    lengths = accumulate(2 if is_wide(character) else 1 for character in text[:most])
    kept = sum(length <= most for length in lengths)
    return text if kept == len(text) else text[: kept - 1].rstrip() + "…"


def abridged(labels: list[str], most: int) -> list[str]:
    """Keeps both ends of each. Labels that differ only in the middle stay whole."""
    half = (most - 1) // 2
    short = [label if len(label) <= most else f"{label[:half]}…{label[-half:]}" for label in labels]
    return [brief if short.count(brief) == 1 else label for brief, label in zip(short, labels, strict=True)]


def sentence(text: str) -> str:
    """With a full stop. The first letter stays as it is, since it may begin a run's name."""
    return text if text.endswith((".", "?", "!", "…", "。")) else text + "."


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_markdown(text: str) -> str:
    line = _LINK_STARTS.sub(rf"\1{_WORD_JOINER}", " ".join(printable(text).split()))
    line = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", line)
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
