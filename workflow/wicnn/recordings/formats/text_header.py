"""What stands above a table of numbers: column names, units, and lines such as `Sample rate: 12 kHz`."""

import re
from typing import NamedTuple

from wicnn.recordings.formats.text_layout import BLANKS, Layout, is_value, split
from wicnn.recordings.numerals import readings

# Without rpm, which is as often a column's name.
_UNIT = re.compile(
    r"[\[(].*[\])]|[mnuµμ\ufffd]?s|sec(onds?)?|m?g|m?v|volts?|[muµμ]?m/s.{0,2}|[1ur]/min|hz|pa|counts",
    re.IGNORECASE,
)
_STATEMENT = re.compile(
    r"([^\W\d][^:=,;|\t\d]*)[\s:=,;|\"]*"  # the key
    r"(\d+(?:[.,]\d+)*(?:e[-+]?\d+)?)"
    r"[ \t,;\"]*((?:k?hz|rpm|1/min|[mnuµμ]?s)\b(?![\s:=,;]*\d))?",
    re.IGNORECASE,
)


class Header(NamedTuple):
    names: list[str]  # for each of the layout's columns; 1, 2, 3 where the file has none
    units: list[str]
    numbers: dict[str, float]  # stated above the names


def read_header(above: list[str], layout: Layout) -> Header:
    lines = [line for line in above if re.search(r"\w", line)]
    rows = [_cells(line.strip("\n").lstrip("#%"), layout) for line in lines[-2:]]

    def named(row: list[str]) -> int:
        """How many columns the row could name."""
        is_statement = any(map(is_value, row)) and not all(cell.isdigit() for cell in row if cell)
        return 0 if is_statement else sum(bool(row[column]) for column in layout.columns)

    names = units = [""] * layout.width
    enough = max(1, len(layout.columns) - 1)  # an index may have no name
    has_units = len(rows) == 2 and any(map(_UNIT.fullmatch, rows[1]))
    if has_units and named(rows[0]) >= max(enough, named(rows[1])):
        (names, units), lines = rows, lines[:-2]
    elif rows and named(rows[-1]) >= enough:
        names = rows[-1]
        lines = lines[:-1] if len(layout.columns) > 1 else lines  # any line could head a single column
    return Header(
        [names[column] or str(column + 1) for column in layout.columns],
        [units[column] for column in layout.columns],
        stated_numbers(lines, layout.decimal),
    )


def _cells(line: str, layout: Layout) -> list[str]:
    cells = split(line, layout.separator)
    if layout.separator == BLANKS and len(cells) != layout.width:
        # The names hold spaces: `Time (s)  Drive end (g)`.
        options = [re.split(gap, line.strip()) for gap in (r"\s{2,}|\t", r"\s+(?![(\[])")]
        fitting = [option for option in options if len(option) == layout.width]
        cells = [line.strip().strip('"')] if layout.width == 1 else next(iter(fitting), [])
    if len(cells) <= layout.columns[-1]:  # a title
        cells = []
    return cells + [""] * (layout.width - len(cells))


def stated_numbers(lines: list[str], decimal: str) -> dict[str, float]:
    numbers = {}
    for key, text, unit in (match for line in lines for match in _STATEMENT.findall(line[:500])):
        if found := readings(text):
            name = f"{key.replace('.', ' ').strip()} {unit}".strip()
            numbers[name] = found.get(decimal, next(iter(found.values())))
    return numbers
