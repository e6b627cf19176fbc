"""Takes the credentials out of URLs as they come in, so that no later step can show one."""

import re

from reportgen.errors import DataError
from reportgen.locations.spelling import is_url, is_web, split_query, with_both_slashes

# People paste passwords as they are, with / and @ in them. Digits and a slash after the colon are a port.
_USER_AND_PASSWORD = re.compile(r"[^/@:?]*:(?!\d+/)[^@]*(?:@[^/@]*)*(?=@)")
_TOKEN_AS_USER = re.compile(r"[^/@?]+(?=@)")  # on the web alone: Azure has container@account
_BETWEEN_LINKS = re.compile(r"::(?=\w+://)")  # of a chain
_PLACEHOLDER = re.compile(r"\{(name|test_set)\}")
_STAND_IN = re.compile(r"(?<=://)\(hidden\d*\)(?=@)|(?<=[?&])\(hidden\d*\)$")
_IS_STAND_IN = re.compile(r"\(hidden\d*\)")


class Credentials:
    """What was taken out of some URLs. Each piece has a stand-in, so that different URLs stay different."""

    def __init__(self) -> None:
        self._pieces: dict[str, str] = {}

    def hide(self, text: str) -> str:
        """Anything but a URL stays as it is."""
        text = with_both_slashes(text)
        return "::".join(map(self._hide_in_link, _BETWEEN_LINKS.split(text))) if is_url(text) else text

    def _hide_in_link(self, text: str) -> str:
        host = text.find("://") + len("://")
        user = _USER_AND_PASSWORD.match(text, host) or (
            _TOKEN_AS_USER.match(text, host) if is_web(text) else None
        )
        if user:
            text = text[: user.start()] + self._stand_in(user[0]) + text[user.end() :]
        address, query = split_query(text)
        pairs = query[1:].split("&") if query else []
        to_fill_in = [pair for pair in pairs if _PLACEHOLDER.search(pair)]
        rest = "&".join(pair for pair in pairs if pair not in to_fill_in)
        return f"{address}?{'&'.join([*to_fill_in, self._stand_in(rest)])}" if rest else text

    def restore(self, url: str) -> str:
        if any(stand_in not in self._pieces for stand_in in _STAND_IN.findall(url)):
            raise DataError(f"{url}: (hidden) stands for credentials that were not shown. Put them back.")
        return _STAND_IN.sub(lambda found: self._pieces[found[0]], url)

    def _stand_in(self, piece: str) -> str:
        if _IS_STAND_IN.fullmatch(piece):
            return piece
        for stand_in, known in self._pieces.items():
            if known == piece:
                return stand_in
        stand_in = f"(hidden{len(self._pieces) + 1 if self._pieces else ''})"
        self._pieces[stand_in] = piece
        return stand_in


def has_hidden_credentials(text: str) -> bool:
    return _STAND_IN.search(text) is not None


def without_credentials(text: str) -> str:
    """A URL as it may be shown."""
    return Credentials().hide(text)
