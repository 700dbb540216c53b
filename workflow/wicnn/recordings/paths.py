"""Paths as people type them."""

import os
from pathlib import Path

from wicnn.recordings.names import fold


def locate(base: Path, typed: str) -> Path:
    """The absolute path. Like Windows and macOS, this forgives a wrong case or Unicode form."""
    path = base.absolute() / os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111 (keeps `~name.csv`)
    if os.path.exists(path):  # noqa: PTH110 (never raises)
        return path
    found = Path(path.anchor)
    for part in path.parts[1:]:
        try:
            if not (found / part).exists():
                (part,) = (entry.name for entry in found.iterdir() if fold(entry.name) == fold(part))
        except (OSError, ValueError):  # no such folder, or not exactly one name like it
            return path
        found /= part
    return found
