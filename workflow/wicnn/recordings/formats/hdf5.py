"""HDF5: every dataset of numbers, and the attributes of the file, its groups and its datasets."""

from pathlib import Path

import h5py

from wicnn.recordings.contents import Contents


def read(path: Path) -> Contents:
    contents = Contents()

    def add(name: str, node: h5py.HLObject) -> None:
        name = name.replace("/", ".")
        attributes = Contents()
        attributes.add(name, dict(node.attrs))
        contents.numbers |= attributes.numbers
        if isinstance(node, h5py.Dataset):
            contents.add(name, node)

    file = h5py.File(path, "r", locking=False)  # stays open for as long as one of its datasets is held
    add("", file)
    file.visititems(add)
    return contents
