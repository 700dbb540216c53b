"""National Instruments TDMS, with each channel's scaling applied."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
from nptdms import TdmsChannel, TdmsFile
from nptdms.log import log_manager

from wicnn.errors import InputError
from wicnn.recordings.contents import Contents, Series
from wicnn.recordings.names import rate_from_step


def read(path: Path) -> Contents:
    log_manager.set_level(logging.ERROR)  # a cut-off file gets our own message
    file = TdmsFile.read_metadata(path)
    if file.file_status.incomplete_final_segment:
        raise InputError("is cut off in its last segment; copy it again")

    def read_channel(channel: TdmsChannel, count: int | None) -> np.ndarray:
        with TdmsFile.open(path) as opened:
            return opened[channel.group_name][channel.name].read_data(length=count)

    contents = Contents()
    contents.add("", file.properties)
    groups = [group for group in file.groups() if group.channels()]
    for group in groups:
        prefix = f"{group.name}." if len(groups) > 1 else ""
        contents.add(prefix.rstrip("."), group.properties)
        for channel in group.channels():
            if len(channel) and channel.dtype.kind in "iufM":
                rate = rate_from_step(channel.properties.get("wf_increment", 0))
                unit = str(channel.properties.get("unit_string", ""))
                contents.add_series(
                    prefix + channel.name, Series(partial(read_channel, channel), len(channel), rate, unit)
                )
                contents.add(prefix + channel.name, channel.properties)
    return contents
