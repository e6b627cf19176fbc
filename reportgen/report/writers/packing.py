"""Data for the page's script, small enough that a hundred runs fit in one file."""

import base64
import json
import zlib


def packed(data: object) -> str:
    """JSON, as a browser's DecompressionStream("deflate") reads it, in base64."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(text.encode())).decode()
