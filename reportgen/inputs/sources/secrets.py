"""Keeps credentials out of the parameters and messages that come from a server."""

import os
import re
from urllib.parse import unquote

HIDDEN = "***"
_USER_IN_URL = re.compile(r"(?<=://)\S*@")
_QUERY_IN_URL = re.compile(r"(?<=[?&])([\w.-]+=)[^&\s'\"]+")
SECRET_NAME = re.compile(
    r"(password|passwd|secret|(api|access|secret)[_.-]?key|(access|auth|api|hf|hub|tracking|session|databricks)"
    r"[_.-]?token|^token)$",
    re.IGNORECASE,
)


def without_secrets(text: str, uri: str) -> str:
    secrets = [value for name, value in os.environ.items() if SECRET_NAME.search(name)]
    if user := _USER_IN_URL.search(uri):
        password = user[0][:-1].split(":", 1)[-1]
        secrets += [password, unquote(password)]
    text = _QUERY_IN_URL.sub(rf"\1{HIDDEN}", _USER_IN_URL.sub("", text))
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 6:  # a shorter one would match ordinary words and numbers
            text = text.replace(secret, HIDDEN)
    return text
