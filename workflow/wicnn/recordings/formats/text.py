"""CSV, TSV and other tables in text. `text_layout` finds the table and pandas parses it."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from wicnn.errors import InputError
from wicnn.recordings.contents import Contents, Series, join_blocks
from wicnn.recordings.decoding import open_text
from wicnn.recordings.formats.text_header import read_header
from wicnn.recordings.formats.text_layout import BLANKS, CLOCK, MISSING, Layout, find_layout, split
from wicnn.recordings.numerals import read_number

SAMPLE_LINES = 1000  # the table must start well within these
MAX_LINE_CHARACTERS = 100_000
LARGE_BYTES = 2**28  # past this, one column is held in memory at a time
_BLOCK_CELLS = 1 << 20
_SUMMARY = re.compile(r"(total|sum|mean|average|rms|std|min|max):?", re.IGNORECASE)

Block = dict[int, tuple[np.ndarray, int]]  # by column: the values, and how many cells at the end are empty


def read(path: Path, decimal: str | None = None) -> Contents:
    # Numbers are ASCII in every code page, so a strange byte can only spoil a name.
    reopen = partial(open_text, path, "replace")
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - MAX_LINE_CHARACTERS))
        unfinished = re.split(rb"[\r\n]", file.read())[-1].decode("ascii", "ignore").replace("\0", "")
    return read_table(reopen, decimal, path.stat().st_size > LARGE_BYTES, unfinished)


def read_table(
    reopen: Callable[[], TextIO], decimal: str | None, large: bool = False, unfinished: str = ""
) -> Contents:
    """`unfinished` is what follows the last line end."""
    lines = _first_lines(reopen)
    layout = find_layout(lines, decimal)
    if re.search(r"\d", unfinished) and len(split(unfinished, layout.separator)) <= layout.columns[-1]:
        raise InputError("is cut off in the middle of its last line; copy it again, or remove that line")
    header = read_header(lines[: layout.first_row], layout)
    blocks = partial(_blocks, reopen, layout)
    all_blocks = cache(lambda: list(blocks()))
    first_block = cache(lambda: [next(blocks())])

    def read_column(column: int, count: int | None) -> np.ndarray:
        source = all_blocks() if not large else first_block() if count else blocks()
        return _column(iter(source), column)[:count]

    contents = Contents(numbers=header.numbers)
    for column, name, unit in zip(layout.columns, header.names, header.units, strict=True):
        contents.add_series(
            name, Series(partial(read_column, column), unit="s" if column in layout.clocks else unit)
        )
    return contents


def _first_lines(reopen: Callable[[], TextIO]) -> list[str]:
    with reopen() as file:
        lines = list(islice(iter(partial(file.readline, MAX_LINE_CHARACTERS), ""), SAMPLE_LINES))
    if any("\0" in line for line in lines[:10]):
        raise InputError("is not a text file; give it the ending of its real format")
    if max(map(len, lines), default=0) >= MAX_LINE_CHARACTERS:
        raise InputError("has a very long line; save one sample per row and one channel per column")
    return lines


def _column(blocks: Iterator[Block], column: int) -> np.ndarray:
    """Without the empty cells at its end: columns may differ in length."""
    empty_end = 0

    def parts() -> Iterator[np.ndarray]:
        nonlocal empty_end
        for block in blocks:
            values, empty = block[column]
            empty_end = empty_end + empty if empty == len(values) else empty
            yield values

    values = join_blocks(parts())
    return values[: len(values) - empty_end]


def _blocks(reopen: Callable[[], TextIO], layout: Layout) -> Iterator[Block]:
    with reopen() as file:
        for _ in range(layout.first_row):
            file.readline()
        frames = pd.read_csv(
            file,
            sep=r"\s+" if layout.separator == BLANKS else layout.separator,
            decimal=layout.decimal,
            header=None,
            names=range(layout.width + 1),
            index_col=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            chunksize=_BLOCK_CELLS // layout.width,
        )
        try:
            for frame in frames:
                yield _block(frame, layout)
        except pd.errors.ParserError as error:
            line = re.search(r"(?:line|row) (\d+)", str(error))
            raise InputError(
                f"line {int(line[1] if line else 0) + layout.first_row} has too many cells or an open quote"
                "; correct or remove it"
            ) from None
        except _StrayCell as stray:
            raise InputError(stray.explain(reopen, layout)) from None


class _StrayCell(Exception):
    """A cell that is no number, or (without text) one past the table's last column."""

    def explain(self, reopen: Callable[[], TextIO], layout: Layout) -> str:
        text = self.args[0] if self.args else None
        with reopen() as file:
            for number, line in islice(enumerate(file, 1), layout.first_row, None):
                if text is None and any(split(line, layout.separator)[layout.width :]):
                    return (
                        f"line {number} has more than the table's {layout.width} cells; correct or remove it"
                    )
                if text is not None and text in line and text in split(line, layout.separator):
                    return f"line {number} holds {text[:40]!r}, which is not a number; correct or remove it"
        return "has a quote that is not closed on its line; remove it"


def _block(frame: pd.DataFrame, layout: Layout) -> Block:
    if frame[layout.width].notna().any():
        raise _StrayCell
    if layout.width > 1:
        frame = frame.dropna(how="all")  # a spreadsheet's blank row is a row of separators
    for cell in frame.tail().to_numpy().flat:  # its number would pass for a sample
        if isinstance(cell, str) and _SUMMARY.fullmatch(cell.strip()):
            raise _StrayCell(cell.strip())
    block = {}
    for column in layout.columns:
        cells = frame[column]
        if cells.dtype.kind in "iuf":
            values = cells.to_numpy(float)
        else:
            parse = (
                _seconds_of_day if column in layout.clocks else partial(_number, decimal=layout.marks[column])
            )
            values = np.array([parse(str(cell).strip()) for cell in cells.tolist()], float)
        filled = np.flatnonzero(cells.notna())
        block[column] = values, len(values) - (filled[-1] + 1 if len(filled) else 0)
    return block


def _number(cell: str, decimal: str) -> float:
    value = read_number(cell, decimal)
    if value is None and cell and not MISSING.fullmatch(cell):
        raise _StrayCell(cell)
    return np.nan if value is None else value


def _seconds_of_day(cell: str) -> float:
    """The date is left aside, since only the steps between times matter."""
    if match := CLOCK.search(cell):
        return 3600 * int(match[1] or 0) + 60 * int(match[2]) + float(match[3].replace(",", "."))
    return _number(cell, ".") * np.nan
