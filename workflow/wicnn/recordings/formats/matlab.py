"""MATLAB files, v4 to v7.3, with their structs and cells."""

from pathlib import Path

from pymatreader import read_mat

from wicnn.recordings.contents import Contents


def read(path: Path) -> Contents:
    contents = Contents()
    contents.add("", {name: value for name, value in read_mat(path).items() if not name.startswith("__")})
    return contents
