"""What stands above a table of numbers: column names, units, and lines such as `Sample rate: 12 kHz`."""

import re

from wicnn.recordings.formats.text_layout import BLANKS, Layout, is_value, split
from wicnn.recordings.numerals import readings

_UNIT = re.compile(
    r"[\[(].*[\])]|[mnuµμ\ufffd]?s|sec(onds?)?|m?g|m?v|volts?|[muµμ]?m/s.{0,2}|rpm|[1ur]/min|hz|pa|counts",
    re.IGNORECASE,
)
_STATEMENT = re.compile(
    r"([^\W\d][^:=,;|\t\d]*)[\s:=,;|\"]*"  # the key
    r"(\d+(?:[.,]\d+)*(?:e[-+]?\d+)?)"
    r"[ \t,;\"]*(k?hz|rpm|1/min|[mnuµμ]?s\b)?",
    re.IGNORECASE,
)


def names_and_units(above: list[str], layout: Layout) -> list[tuple[str, str]]:
    """A name and a unit for each of the layout's columns. Without a header, the names are 1, 2, 3."""
    rows = [_cells(line.strip("\n").lstrip("#%"), layout) for line in above if re.search(r"\w", line)]

    def heads_the_table(row: list[str]) -> bool:
        named = [column for column in layout.columns if row[column]]
        is_statement = any(map(is_value, row)) and not all(cell.isdigit() for cell in row if cell)
        return len(named) >= max(1, len(layout.columns) - 1) and not is_statement

    names = units = [""] * layout.width
    if len(rows) > 1 and any(map(_UNIT.fullmatch, rows[-1])) and heads_the_table(rows[-2]):
        names, units = rows[-2:]
    elif rows and heads_the_table(rows[-1]):
        names = rows[-1]
    return [(names[column] or str(column + 1), units[column]) for column in layout.columns]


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
