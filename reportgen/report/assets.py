"""The templates and fonts that come with reportgen."""

import base64
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the templates inside the package; a checkout, beside it.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@cache
def font_uris() -> dict[str, str]:
    return {path.stem: data_uri("font/woff2", path.read_bytes()) for path in TEMPLATES.glob("fonts/*.woff2")}
