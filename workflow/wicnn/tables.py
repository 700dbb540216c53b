"""CSV files in which users' text stays text when a spreadsheet opens them."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from wicnn.files import atomic

# A leading minus is harmless in a number or a name such as `-6db`.
FORMULA = re.compile(r"'*(?:[=+@\t\r]|-(?!\d[\w.]*\Z))")


def as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def csv_text(table: pd.DataFrame) -> str:
    safe = table.astype(object).map(as_text).infer_objects().rename(columns=as_text)
    return safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")


def write_table(path: Path, table: pd.DataFrame) -> None:
    with atomic(path) as partial:
        partial.write_text(csv_text(table), encoding="utf-8")


def read_table(path: Path) -> pd.DataFrame:
    """Undoes `write_table`. Names stay text, even `NA` and `007`."""
    names = ["dataset", "method", "variant", "evaluation", "split", "against_method", "against_variant"]

    table = pd.read_csv(path, dtype=dict.fromkeys(names, str), keep_default_na=False, na_values=[""])
    for name in table.columns.intersection(names):
        table[name] = [
            cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell for cell in table[name]
        ]
    return table
