"""LabVIEW measurement files. Segments are joined."""

from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from lvm_read import read_lines  # its `read` would load a pickle that lies beside the file

from wicnn.errors import InputError
from wicnn.recordings.contents import Contents
from wicnn.recordings.decoding import open_text
from wicnn.recordings.names import rate_from_step


def read(path: Path) -> Contents:
    with open_text(path, "replace") as file:
        separator = "," if "Separator,Comma" in file.read(1000) else "\t"
    with open_text(path, "replace") as file:
        stored = read_lines(_tidied(file, separator), separator)
    segments = [stored[number] for number in range(stored["Segments"])]
    first = segments[0]
    names = first["Channel names"]
    if any(segment["Channel names"] != names for segment in segments):
        raise InputError("has segments with different channels; export each to a file of its own")
    if any(len(segment["data"]) < np.nanmax(segment.get("Samples", [0])) for segment in segments):
        raise InputError("is cut off: it has fewer rows than its header's `Samples`; copy it again")

    contents = Contents()
    timed = names[0] == "X_Value"
    for column, name in enumerate(names):
        if name in ("Comment", ""):
            continue
        if name == "X_Value":
            contents.add_array("time", np.concatenate([s["data"][:, column] for s in segments]), None, "s")
            continue
        position = column - timed  # in the header's rows
        values = np.concatenate([_without_padding(segment, column, position) for segment in segments])
        step = first["Delta_X"][position]
        # LabVIEW may round the step to 0.000020 for 51.2 kHz; a column of times then knows better.
        rate = None if timed and float(f"{step:.3g}") == step else rate_from_step(step)
        contents.add_array(name, values, rate)
    return contents


def _without_padding(segment: dict, column: int, position: int) -> np.ndarray:
    values = segment["data"][:, column]
    count = int(np.nan_to_num(segment["Samples"][position])) if "Samples" in segment else len(values)
    return values[:count] if np.isnan(values[count:]).all() else values


def _tidied(lines: Iterator[str], separator: str) -> Iterator[str]:
    """lvm_read starts a segment at every blank line, so keep only those before a header."""
    for line, following in pairwise(chain(lines, [""])):
        if line.strip(f" \n{separator}"):
            yield line.rstrip(" \n") + "\n"
        elif following[:1].isalpha():
            yield "\n"
