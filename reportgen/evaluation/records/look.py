"""Reads a team's logo and templates into the results, so that rendering needs no other file."""

import base64
from pathlib import Path

from reportgen.config.located import Config
from reportgen.errors import ConfigError
from reportgen.locations import Location
from reportgen.results import Look

_IMAGES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
_TEMPLATES = {".html", ".css", ".js", ".md", ".xml", ".j2", ".jinja"}
_MOST_BYTES = 5_000_000


def read_look(config: Config) -> Look:
    report = config.settings.report
    return Look(
        logo=None if report.logo is None else _logo(config, config.resolve(report.logo)),
        accent=report.accent,
        sections=None if report.sections is None else list(report.sections),
        templates={} if report.templates is None else _templates(config, config.resolve(report.templates)),
        paper=report.paper,
        runs=None if report.runs is None else list(report.runs),
    )


def _logo(config: Config, path: Location) -> str:
    where, kind = config.where("report", "logo"), _IMAGES.get(path.suffix.lower())
    if kind is None or not path.is_file():
        raise ConfigError(
            f"{where}: {path} is not a PNG, JPEG or SVG file. Paths are relative to the config."
        )
    with path.open("rb") as stream:
        image = stream.read(_MOST_BYTES + 1)
    if len(image) > _MOST_BYTES:
        raise ConfigError(f"{where}: {path} is over the limit of 5 MB. Use a smaller image.")
    return f"data:{kind};base64,{base64.b64encode(image).decode()}"


def _templates(config: Config, folder: Location) -> dict[str, str]:
    where = config.where("report", "templates")
    if not isinstance(folder, Path):
        raise ConfigError(
            f"{where}: {folder} is a URL, and templates are read only from a local folder. Copy them."
        )
    paths = sorted(path for path in folder.rglob("*") if path.suffix in _TEMPLATES and path.is_file())
    if not paths:
        raise ConfigError(
            f"{where}: {folder} is not a folder with templates. Paths are relative to the config."
        )
    if sum(path.stat().st_size for path in paths) > _MOST_BYTES:
        raise ConfigError(
            f"{where}: the templates in {folder} are over the limit of 5 MB. Give them a folder of their own."
        )
    templates = {}
    for path in paths:
        try:
            templates[path.relative_to(folder).as_posix()] = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise ConfigError(f"{where}: {path} is not UTF-8. Save it as UTF-8.") from None
    return templates
