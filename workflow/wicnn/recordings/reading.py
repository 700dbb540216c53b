"""Read one vibration signal from a file of any supported format."""

import glob
import hashlib
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wicnn.errors import InputError
from wicnn.recordings.channels import Role, choose_channel, find_rate, find_rpm, roles
from wicnn.recordings.contents import Contents
from wicnn.recordings.decoding import EXCEL_SUFFIXES

# By module of `formats`.
_FORMATS = {
    "matlab": (".mat",),
    "text": (".csv", ".tsv", ".txt", ".dat", ".asc"),
    "excel": EXCEL_SUFFIXES,
    "audio": (".wav", ".flac"),
    "arrays": (".npy", ".npz"),
    "hdf5": (".h5", ".hdf5"),
    "parquet": (".parquet",),
    "tdms": (".tdms",),
    "uff": (".uff", ".unv", ".uff58"),
    "lvm": (".lvm",),
}
_MODULES = {suffix: module for module, suffixes in _FORMATS.items() for suffix in suffixes}
SUFFIXES = tuple(_MODULES)
MAX_FILE_BYTES = 64 * 2**30
# Their libraries hold every number as a Python object.
_LOWER_LIMITS = {"excel": 2**30, "lvm": 2**30, "uff": 2**30}
MAX_SAMPLES = 2_000_000_000  # ten hours at 51.2 kHz
RATE_TOLERANCE = 0.01  # files round their time step


@dataclass(frozen=True)
class Signal:
    samples: np.ndarray  # (n,), float64
    sample_rate_hz: float | None
    rpm: float | None
    channel: str
    channels: tuple[str, ...]  # every plausible signal in the file
    time_gaps: int = 0  # jumps in the file's time column


def read_signal(
    path: Path, channel: str | None = None, sample_rate_hz: float | None = None, decimal: str | None = None
) -> Signal:
    """The file's one signal, or the named one: finite and not constant, or else an InputError."""
    with opened(path, decimal) as contents:
        signal = select_signal(contents, channel, sample_rate_hz)
        check_samples(signal)
    return signal


@contextmanager
def opened(path: Path, decimal: str | None = None) -> Iterator[Contents]:
    """Yield a file's contents. Whatever goes wrong inside the block becomes one line that names the file."""
    try:
        _check_file(path)
        yield _read_contents(path, decimal)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ImportError:
        raise
    except PermissionError:
        raise InputError(f"{path}: may not be read; check its permissions") from None
    except MemoryError:
        raise InputError(f"{path}: does not fit in memory; split it into shorter recordings") from None
    except Exception as error:  # each library has its own ways to fail on a damaged file
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{path}: is cut off, damaged or not a {path.suffix} file ({cause}); download or export it again"
        ) from error


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError("is a folder, not a recording" if path.is_dir() else "no such file")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"has none of the supported endings ({' '.join(SUFFIXES)}); export or rename it")
    if not path.stat().st_size:
        raise InputError("is empty; download or export it again")
    limit = _LOWER_LIMITS.get(_MODULES[path.suffix.lower()], MAX_FILE_BYTES)
    if path.stat().st_size > limit:
        raise InputError(f"is larger than {limit >> 30} GiB, the limit for this format; split the recording")
    with path.open("rb") as file:
        start = file.read(256).lstrip().lower()
    if start.startswith((b"<!doctype html", b"<html")):
        raise InputError("is a web page (a login or error page), not a recording; download it in a browser")
    if start.startswith(b"version https://git-lfs"):
        raise InputError("is a Git LFS pointer, not a recording; run `git lfs pull`")


def _read_contents(path: Path, decimal: str | None) -> Contents:
    name = _MODULES[path.suffix.lower()]
    module = importlib.import_module(f"wicnn.recordings.formats.{name}")
    return module.read(path, decimal) if name in ("text", "excel") else module.read(path)


def select_signal(contents: Contents, channel: str | None, sample_rate_hz: float | None) -> Signal:
    found = roles(contents)
    name = choose_channel(found, channel)
    if (contents.series[name].size or 0) > MAX_SAMPLES:
        raise InputError(f"holds more than {MAX_SAMPLES:,} samples; split it into shorter recordings")
    rate, gaps = find_rate(contents, found, name)
    rate = agreed_rate(sample_rate_hz, rate)
    rpm = find_rpm(contents, found, name)
    # Last, so that a long time column has been freed by now.
    samples = np.require(contents.series[name].read(None), np.float64, ["C", "W", "E"])
    signals = tuple(other for other, role in found.items() if role is Role.SIGNAL)
    return Signal(samples, rate, rpm, name, signals, gaps)


def agreed_rate(configured: float | None, in_file: float | None) -> float | None:
    if configured and in_file and abs(configured / in_file - 1) > RATE_TOLERANCE:
        raise InputError(
            f"is sampled at {in_file:g} Hz, but `sample_rate_hz` (--sample-rate) says {configured:g}; "
            "correct that value or remove it"
        )
    return configured or in_file


def check_samples(signal: Signal) -> None:
    bad = ~np.isfinite(signal.samples)
    if bad.any():
        raise InputError(
            f"channel {signal.channel!r} has {bad.sum():,} missing (NaN) or infinite values, the first at "
            f"sample {bad.argmax() + 1:,}; cut the recording there or export it again"
        )
    if not len(signal.samples) or signal.samples.min() == signal.samples.max():
        raise InputError(
            f"channel {signal.channel!r} is constant; check the sensor, or choose another `channel`"
        )


def samples_digest(samples: np.ndarray) -> str:
    """SHA-256 of the samples as little-endian float64: the same for any faithful copy of a file."""
    return hashlib.sha256(np.ascontiguousarray(samples, "<f8").data).hexdigest()


def list_recordings(folder: Path, pattern: str = "**/*") -> list[Path]:
    """The files of a supported format under `folder`, sorted, without hidden and lock files."""
    # Unlike Path.rglob, this follows linked folders and skips hidden ones.
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    paths = (folder / name for name in sorted(names) if Path(name).suffix.lower() in SUFFIXES)
    return [path for path in paths if path.is_file() and not path.name.startswith("~$")]
