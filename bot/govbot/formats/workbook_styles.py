"""Rewrites the cells whose meaning is in their style, which the parser does not report: percentages and booleans."""

import re
from collections.abc import Mapping
from decimal import Decimal
from html import unescape

_NUMBER = rb"[-+]?\d+\.?\d*(?:[eE][-+]?\d{1,3})?"
_BUILT_IN_PERCENTAGES = {b"9", b"10"}
_ODS_PERCENTAGE = re.compile(rb'office:value-type="percentage" office:value="(%b)"' % _NUMBER)
# LibreOffice saves a boolean without a style of its own as a number.
_ODS_BOOLEAN = re.compile(rb'office:value-type="float" office:value="[01]"([^>]*+><text:p>(TRUE|FALSE)<)')


def restyled(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    """Those of a workbook's files that have such cells, with the cells as text."""
    changed = {}
    if content := parts.get("content.xml"):
        as_text = b'office:value-type="string" office:string-value="%b"'
        content = _ODS_BOOLEAN.sub(as_text % rb"\2" + rb"\1", content)
        changed["content.xml"] = _ODS_PERCENTAGE.sub(lambda cell: as_text % _percentage(cell[1]), content)
    elif styles := _percentage_styles(parts.get("xl/styles.xml", b"")):
        pattern = rb'<c(?=[^>]* s="(?:%b)")(?![^>]* t="[^n])([^>]*+)(?<!/)>(?:<f[^>]*/>|<f[^<]*</f>)?<v>(%b)</v>'
        cell = re.compile(pattern % (b"|".join(styles), _NUMBER))
        changed = {name: cell.sub(_as_text_cell, xml) for name, xml in parts.items() if b"sheetData" in xml}
    return {name: xml for name, xml in changed.items() if xml != parts[name]}


def _percentage_styles(styles: bytes) -> list[bytes]:
    """The numbers of an `.xlsx`'s cell styles that show a percentage."""
    formats = set(_BUILT_IN_PERCENTAGES)
    for element in re.findall(rb"<numFmt\s[^>]*", styles):
        pattern = unescape(_attribute(b"formatCode", element).decode(errors="replace"))
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", pattern):
            formats.add(_attribute(b"numFmtId", element))
    listed = re.findall(rb"<xf\b[^>]*", styles.partition(b"<cellXfs")[2].partition(b"</cellXfs")[0])
    return [b"%d" % number for number, element in enumerate(listed) if _attribute(b"numFmtId", element) in formats]


def _attribute(name: bytes, element: bytes) -> bytes:
    found = re.search(rb'\s%b="([^"]*)"' % name, element)
    return found[1] if found else b""


def _as_text_cell(cell: re.Match[bytes]) -> bytes:
    return b'<c%b t="str"><v>%b</v>' % (cell[1].replace(b' t="n"', b""), _percentage(cell[2]))


def _percentage(fraction: bytes) -> bytes:
    """`12.5%` for 0.125, however few digits the style shows, so that no edit is rounded away."""
    return f"{float(Decimal(fraction.decode()) * 100):.15G}%".encode()
