"""Reading a manifest's columns for an experiment: filters, classes and evaluation names."""

import re

from wicnn.errors import InputError
from wicnn.experiment.settings import Block, Selection
from wicnn.recordings.entry import Entry


def column(entry: Entry, name: str) -> str:
    try:
        return entry.columns[name.strip().lower()]
    except KeyError:
        known = ", ".join(entry.columns)
        raise InputError(f"dataset {entry.dataset} has no column {name!r}. Choose from: {known}.") from None


def matches(entry: Entry, selection: Selection) -> bool:
    return all(column(entry, name) in values for name, values in selection.items())


def describe(selection: Selection) -> str:
    return ",".join(f"{name}={'|'.join(values)}" for name, values in selection.items())


def name_from(template: str, entry: Entry) -> str:
    """`{rpm}rpm` → `1797rpm`."""
    return re.sub(r"\{([^{}]+)\}", lambda match: column(entry, match[1]), template)


def classes_of(entry: Entry, block: Block) -> list[str]:
    """One class or, in a multi-label task, those of the labels that the cell joins with `+`."""
    cell = column(entry, block.label)
    if not cell:
        raise InputError(
            f"{entry.origin}: the {block.label!r} column is empty. Fill it in, or leave the row out."
        )
    return [name for name in block.multilabel if name in cell.split("+")] if block.multilabel else [cell]
