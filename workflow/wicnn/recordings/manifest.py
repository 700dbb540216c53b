"""The rows of a dataset as text: from a manifest (CSV or Excel), or from the names of its files."""

import csv
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    origin: str  # for messages: "manifest.csv, row 7"
    cells: dict[str, str]


def read_manifest(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [Row(f"{path.name}, row {n}", row) for n, row in enumerate(csv.DictReader(file), 2)]


def match_pattern(pattern: str, base: Path) -> list[Row]:
    raise NotImplementedError
