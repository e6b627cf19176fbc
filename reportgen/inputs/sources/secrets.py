"""Keeps credentials out of parameters, and out of the messages that come from a server."""

import os
import re
from urllib.parse import unquote

HIDDEN = "***"
_USER_IN_URL = re.compile(r"(?<=://)\S*@")
_QUERY_IN_URL = re.compile(r"(?<=[?&])([\w.-]+=)[^&\s'\"]+")
SECRET_NAME = re.compile(
    r"password|passwd|passphrase|secret|credential|authorization|(api|access|private|account)[_.-]?key"
    r"|(^|__|\.|(hf|hub|api|auth|access|bearer|session|refresh|github|tracking|databricks)[_-]?)"
    r"token$",  # unlike pad_token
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
