"""Where a user's file is: a local path, or a URL that fsspec opens. Only a URL's first use imports fsspec."""

from reportgen.locations.credentials import has_hidden_credentials, without_credentials
from reportgen.locations.failures import changed_while_read
from reportgen.locations.locator import Location, Locator, Rooted, is_folder, locate, refuse_url
from reportgen.locations.spelling import is_url, names_one_file
from reportgen.locations.store import one_visit
from reportgen.locations.url import Url, download_all

__all__ = [
    "Location",
    "Locator",
    "Rooted",
    "Url",
    "changed_while_read",
    "download_all",
    "has_hidden_credentials",
    "is_folder",
    "is_url",
    "locate",
    "names_one_file",
    "one_visit",
    "refuse_url",
    "without_credentials",
]
