"""Download one file: whole, or not at all."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import requests
from tqdm import tqdm

from wicnn.errors import InputError
from wicnn.files import atomic
from wicnn.recordings.reading import MAX_FILE_BYTES

PAUSES_S = (1.0, 4.0, 10.0)  # before each further attempt
TIMEOUT_S = 30.0  # of silence, not of the whole transfer

T = TypeVar("T")


def download(url: str, target: Path, read: Callable[[Path], T]) -> T:
    """Return `read` of the download, which becomes `target` only if `read` accepts it."""
    with atomic(target) as partial:
        for pause in (*PAUSES_S, None):
            try:
                _transfer(url, partial, target.name)
                break
            except requests.RequestException as error:
                cause, may_pass = _explain(error)
                if pause is None or not may_pass:
                    raise InputError(f"{url}: {cause}") from None
                time.sleep(pause)
        try:
            return read(partial)
        except InputError as error:
            raise InputError(str(error).replace(str(partial), url)) from None


def _transfer(url: str, path: Path, title: str) -> None:
    with requests.get(url, stream=True, timeout=TIMEOUT_S) as response, path.open("wb") as file:
        response.raise_for_status()
        size = response.headers.get("Content-Length", "")
        total = int(size) if size.isdecimal() else None
        with tqdm(desc=title, total=total, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            for block in response.iter_content(1 << 18):
                bar.update(file.write(block))
                if max(total or 0, file.tell()) > MAX_FILE_BYTES:
                    raise InputError(f"{url}: is larger than {MAX_FILE_BYTES >> 30} GiB")


def _explain(error: requests.RequestException) -> tuple[str, bool]:
    """The cause in plain words, and whether another attempt might succeed."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"the server answered {status} {error.response.reason}", status in (408, 429) or status >= 500
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut off", True
    if isinstance(error, requests.exceptions.SSLError):
        return "the secure connection failed", True
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server cannot be reached or has stopped answering", True
    return f"cannot be downloaded ({error})", False
