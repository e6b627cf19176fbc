"""What openpyxl does not tell of a sheet that it streams: merged cells, and formulas with no result.

It tells the first only by loading the whole workbook into memory, and the second by parsing it once more.
"""

import posixpath
import re
import zipfile
from typing import IO, NamedTuple
from xml.etree import ElementTree

from reportgen.inputs.tables.formats.text_file import BLOCK_SIZE

_MERGED = re.compile(rb"mergeCell\s+ref=[\"']([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)[\"']")
# As openpyxl, and so pandas, write it. A formula whose result is "" has t="str".
_UNCOMPUTED = re.compile(rb'<c r="([A-Z]{1,3}\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_LONGEST_MATCH = 50_000  # bytes; Excel allows a formula 8,192 characters
_RELATIONSHIP_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


class Area(NamedTuple):
    column: int  # the leftmost, counted from 0
    top_row: int  # counted from 1
    bottom_row: int


def find_merged_and_uncomputed(workbook: IO[bytes], title: str) -> tuple[list[Area], list[Area]]:
    merged: set[bytes] = set()
    uncomputed: set[bytes] = set()
    with zipfile.ZipFile(workbook) as archive, archive.open(_member_of_sheet(archive, title)) as xml:
        overlap = b""  # a match may straddle two blocks
        while block := xml.read(BLOCK_SIZE):
            merged.update(_MERGED.findall(overlap + block))
            uncomputed.update(_UNCOMPUTED.findall(overlap + block))
            overlap = block[-_LONGEST_MATCH:]
    return sorted(map(_area, merged)), sorted(map(_area, uncomputed))


def _area(reference: bytes) -> Area:
    from openpyxl.utils import range_boundaries

    left, top, _, bottom = range_boundaries(reference.decode())
    return Area(left - 1, top, bottom)


def _member_of_sheet(archive: zipfile.ZipFile, title: str) -> str:
    """The list of content types names the workbook, whose relationships lead to its sheets."""
    types = ElementTree.fromstring(archive.read("[Content_Types].xml"))
    mains = [
        entry.attrib["PartName"].lstrip("/")
        for entry in types.iterfind("{*}Override")
        if entry.attrib["ContentType"].endswith(".main+xml")
    ]
    workbook = mains[0] if mains else "xl/workbook.xml"
    sheets = ElementTree.fromstring(archive.read(workbook)).iterfind("{*}sheets/{*}sheet")
    link_id = next(sheet.get(_RELATIONSHIP_ID) for sheet in sheets if sheet.get("name") == title)
    folder, name = posixpath.split(workbook)
    links = ElementTree.fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    return posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
