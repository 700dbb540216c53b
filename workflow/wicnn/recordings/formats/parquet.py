"""Parquet: its columns of numbers and times, and numbers in its metadata."""

import json
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from pyarrow import parquet, types

from wicnn.recordings.contents import Contents, Series, join_blocks

_BATCH_ROWS = 1 << 18


def read(path: Path) -> Contents:
    file = parquet.ParquetFile(path, pre_buffer=False)

    def read_column(name: str, is_time: bool, count: int | None) -> np.ndarray:
        batches = islice(file.iter_batches(_BATCH_ROWS, columns=[name]), count and count // _BATCH_ROWS + 1)
        blocks = (batch.column(0).to_numpy(zero_copy_only=False) for batch in batches)
        return join_blocks(block if is_time else block.astype(float) for block in blocks)[:count]

    contents = Contents()
    metadata = {key.decode(errors="replace"): value for key, value in (file.metadata.metadata or {}).items()}
    contents.add("", metadata | json.loads(metadata.get("PANDAS_ATTRS", "{}")))
    for field in file.schema_arrow:
        is_time = types.is_timestamp(field.type) or types.is_duration(field.type)
        if is_time or types.is_integer(field.type) or types.is_floating(field.type):
            series = Series(
                partial(read_column, field.name, is_time), file.metadata.num_rows, unit="s" * is_time
            )
            contents.add_series(field.name, series)
    return contents
