"""The planned grid on disk. A split can be too long for a command line, so jobs read their settings here.

It is a zip of JSON members, from which a job takes its own without parsing the rest.
"""

import json
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from wicnn.files import atomic


def write_plan(path: Path, members: dict[str, Any]) -> None:
    with atomic(path) as partial, ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, value in members.items():
            archive.writestr(name, json.dumps(value))


class Plan:
    def __init__(self, path: Path) -> None:
        self.results = path.parents[2]  # <results>/jobs/plans/<key>.zip
        self._archive = ZipFile(path)

    def __getitem__(self, name: str) -> Any:
        return json.loads(self._archive.read(name))

    def indexes(self) -> list[dict[str, Any]]:
        return [self[name] for name in self._archive.namelist() if name.startswith("index/")]
