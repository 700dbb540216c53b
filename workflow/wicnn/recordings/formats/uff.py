"""Universal File Format: the time responses among its datasets 58 and 58b."""

from pathlib import Path

import pyuff

from wicnn.errors import InputError
from wicnn.recordings.contents import Contents
from wicnn.recordings.names import rate_from_step, seconds_per_unit

_GENERAL, _TIME_RESPONSE = 0, 1  # function types
_FREQUENCY = 18  # a type of abscissa


def read(path: Path) -> Contents:
    file = pyuff.UFF(str(path))
    if not path.read_bytes().rstrip(b" \r\n\0\x1a").endswith(b"    -1"):  # pyuff passes over an open dataset
        raise InputError("is cut off or not a Universal File: it does not end with -1; copy it again")
    contents = Contents()
    for number, kind in enumerate(file.get_set_types()):
        if kind != 58:
            continue
        record = file.read_sets(number)
        is_time = (
            record["func_type"] in (_GENERAL, _TIME_RESPONSE)
            and record["abscissa_spec_data_type"] != _FREQUENCY
        )
        if not is_time or record["data"].dtype.kind == "c":
            continue
        name, samples = record["id1"].strip() or str(number + 1), record["data"][: record["num_pts"]]
        if len(samples) < record["num_pts"]:
            raise InputError(f"is cut off: {name!r} has {len(samples):,} of {record['num_pts']:,} samples")
        unit = record["abscissa_axis_units_lab"]
        if record["abscissa_spacing"]:
            step = record["abscissa_inc"] * (seconds_per_unit(unit) or 1.0)
            contents.add_array(name, samples, rate_from_step(step), record["ordinate_axis_units_lab"])
        else:
            contents.add_array(name, samples, None)
            contents.add_array(f"{name}.time", record["x"][: len(samples)], None, unit)
    if not contents.series:
        raise InputError("holds no time response (dataset 58); export the waveform, not a spectrum")
    return contents
