"""Find the table of numbers in a text file: its separator, its decimal mark and its first row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from wicnn.errors import InputError
from wicnn.recordings.contents import MAX_SERIES
from wicnn.recordings.numerals import readings

BLANKS = " "  # as a separator: any run of spaces and tabs
CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d(?:[.,]\d+)?)")
MISSING = re.compile(r"[-+]?(nan|inf|infinity)|na|n/a|null|none|#n/a|#[a-z/0]+[!?]|-+", re.IGNORECASE)
_TAIL = 100  # lines, far enough down to lie within the table


class Layout(NamedTuple):
    separator: str
    decimal: str
    first_row: int  # counted from 0, in lines
    width: int  # cells in a usual row
    columns: list[int]  # those that hold numbers or times of day
    clocks: list[int]  # those that hold times of day
    marks: dict[int, str]  # by column, since a column of text cells may keep the other decimal mark


def split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == BLANKS else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def is_value(cell: str) -> bool:
    return bool(readings(cell) or CLOCK.search(cell))


def find_layout(lines: list[str], decimal: str | None) -> Layout:
    """`lines` are the file's first few hundred. `decimal` settles a comma that could be read two ways."""
    tail = [line for line in lines if re.search(r"\d", line)]
    tail = tail[-min(_TAIL, len(tail) // 2 + 1) :]
    separator = _separator(lines, tail, decimal)
    last_rows = [split(line, separator) for line in tail]
    filled = Counter(column for row in last_rows for column, cell in enumerate(row) if is_value(cell))
    dense = sorted(column for column, count in filled.items() if count > len(tail) / 2)
    rows = [split(line, separator) for line in lines]
    first_row = next((number for number, row in enumerate(rows) if dense and _is_data(row, dense)), None)
    if first_row is None:
        raise InputError("holds no table of numbers; save one sample per row and one channel per column")
    counted = [str(number) for number in range(len(rows[0]))]
    if len(counted) > 1 and rows[0] in (counted, ["", *counted[:-1]]):
        first_row = 1  # pandas heads unnamed columns 0, 1, 2
    if _is_a_count(rows[first_row], last_rows):
        first_row += 1

    data = [row for row in rows[first_row:] if any(row)]
    width = Counter(map(len, last_rows)).most_common(1)[0][0]
    if width > MAX_SERIES:
        raise InputError(f"has {width:,} columns; save one sample per row and one channel per column")
    cells = [[row[column] for row in data if column < len(row) and row[column]] for column in range(width)]
    columns = [n for n in range(width) if n in dense or sum(map(is_value, cells[n])) > len(cells[n]) / 2]
    clocks = [column for column in columns if any(map(CLOCK.search, cells[column]))]
    certain = {column: _certain_marks(cells[column]) for column in columns}
    in_all = sum(certain.values(), Counter[str]())
    numbers = (cell for column in columns for cell in cells[column])
    decimal = max(".,", key=in_all.__getitem__) if in_all else decimal or _likely_mark(numbers, separator)
    marks = {column: max((decimal, *found), key=found.__getitem__) for column, found in certain.items()}
    return Layout(separator, decimal, first_row, width, columns, clocks, marks)


def _separator(lines: list[str], tail: list[str], decimal: str | None) -> str:
    def share(separator: str) -> float:
        cells = [cell for line in tail for cell in split(line, separator) if cell]
        return sum(bool(readings(cell) or CLOCK.fullmatch(cell)) for cell in cells) / max(len(cells), 1)

    def is_common(mark: str) -> bool:
        return sum(mark in line for line in tail) > len(tail) / 2

    for separator in ";\t|":
        if is_common(separator) and share(separator):
            return separator
    if not any("," in re.sub('".*?"', "", line) for line in tail):
        return BLANKS
    if share(",") != share(BLANKS):
        return max((",", BLANKS), key=share)
    if any(re.search(r",(\s|$)", line) for line in tail):
        return ","

    # 12,5 is one number or two. Only a header or the user can tell.
    if decimal:
        return BLANKS if decimal == "," else ","
    header = [line for line in lines if line.strip() and not is_value(line.strip())]
    if not header:
        raise InputError(
            f"has no header, and {tail[0].strip()!r} may be one number or two; set `decimal: ','` "
            "(--decimal ,) for one column with decimal commas, or `decimal: '.'` for separate columns"
        )
    never_two_integers = any(re.search(r"^\s*-0,|,0\d", line) for line in tail)
    return "," if len(split(header[-1], ",")) > 1 and not never_two_integers else BLANKS


def _is_data(row: list[str], dense: list[int]) -> bool:
    """A row of the table, even a damaged one, and no `key, value` line above it."""
    if len(row) <= dense[-1] or (row[0].startswith("#") and not MISSING.fullmatch(row[0])):
        return False
    cells = [row[column] for column in dense if row[column]]
    numeric = [
        bool(
            re.fullmatch(r"[-+−<>~]?\d*[.,．]\d\S*|nan|-?inf|#?n/a|#\S+!", cell, re.IGNORECASE)
            or readings(cell)
        )
        or bool(CLOCK.search(cell) and cell[0].isdigit() and len(dense) > 1)
        for cell in cells
    ]
    return any(numeric) and (numeric[0] or sum(numeric) > len(numeric) / 2) and 2 * sum(numeric) >= len(dense)


def _is_a_count(row: list[str], others: list[list[str]]) -> bool:
    """Some loggers put the number of samples, or their rate, alone above a single column."""
    sizes = [abs(value) for other in others for value in readings(other[0]).values()]
    return len(row) == 1 and row[0].isdecimal() and 0 < 100 * max(sizes, default=0) < float(row[0])


def _certain_marks(cells: list[str]) -> Counter[str]:
    found = (readings(cell) for cell in cells)
    return Counter(mark for values in found if len(values) == 1 for mark in values)


def _likely_mark(numbers: Iterable[str], separator: str) -> str:
    """For a table in which every mark is followed by three digits, and so may group thousands."""
    with_comma = next((cell for cell in numbers if "," in cell and readings(cell)), None)
    if with_comma and separator != ";":
        raise InputError(
            f"holds {with_comma!r}, whose comma may mark decimals or thousands; "
            "set `decimal: ','` (--decimal ,) or `decimal: '.'`"
        )
    return "," if with_comma else "."
