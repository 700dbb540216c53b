"""What every format's reader returns: named series of numbers, not yet loaded, and named single numbers."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wicnn.errors import InputError

MAX_SERIES = 4096


def join_blocks(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Concatenate 1-D blocks of one dtype without holding them all twice."""
    joined, dtype = bytearray(), np.dtype(float)
    for block in blocks:
        joined += block.tobytes()
        dtype = block.dtype
    return np.frombuffer(joined, dtype)


@dataclass(frozen=True)
class Series:
    read: Callable[[int | None], np.ndarray]  # the first so many values, or all; shape (n,)
    size: int | None = None  # None where only reading tells
    sample_rate_hz: float | None = None
    unit: str = ""


@dataclass
class Contents:
    series: dict[str, Series] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)

    def add_array(self, name: str, values: np.ndarray, sample_rate_hz: float | None, unit: str = "") -> None:
        self.add_series(name, Series(lambda count: values[:count], len(values), sample_rate_hz, unit))

    def add_series(self, name: str, series: Series) -> None:
        if len(self.series) >= MAX_SERIES:
            raise InputError(f"holds more than {MAX_SERIES:,} channels; save one recording per file")
        unique, copies = name, 1
        while unique in self.series:
            copies += 1
            unique = f"{name}#{copies}"
        self.series[unique] = series

    def add(self, name: str, value: Any) -> None:
        """Add the numbers in nested mappings, lists and arrays, under names like `rig.channels:2.data`."""
        if isinstance(value, Mapping):
            for key, member in value.items():
                self.add(f"{name}.{key}" if name else str(key), member)
        elif isinstance(value, list | tuple):
            for position, member in enumerate(value, 1):
                self.add(f"{name}:{position}" if len(value) > 1 else name, member)
        elif isinstance(value, str | bytes):
            try:
                self.numbers[name] = float(value)
            except ValueError:
                return
        else:
            self._add_columns(name, value if hasattr(value, "dtype") else np.asarray(value))

    def _add_columns(self, name: str, array: Any) -> None:
        """`array` may lie on disk (a memory map, an HDF5 dataset): only slices of it are read."""
        if array.dtype.names:
            self.add(name, {column: array[column] for column in array.dtype.names})
        elif array.dtype.kind not in "iufmM" or not array.size:
            return
        elif array.size == 1:
            self.numbers[name] = float(np.asarray(array).astype(float).item())
        else:
            time_axis = int(np.argmax(array.shape))
            across = (*array.shape[:time_axis], *array.shape[time_axis + 1 :])
            for position, index in enumerate(np.ndindex(across), 1):

                def read(count: int | None, index: tuple[int, ...] = index) -> np.ndarray:
                    return array[(*index[:time_axis], slice(count), *index[time_axis:])]

                single = name and array.size == array.shape[time_axis]
                self.add_series(
                    name if single else f"{name}:{position}".lstrip(":"), Series(read, array.shape[time_axis])
                )
