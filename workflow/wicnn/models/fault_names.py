"""Which faults a class stands for, where its name says so."""

import re

FAULTS = ("inner", "outer", "ball")
_HEALTHY = {"normal", "healthy"}
_QUALIFIERS = {"race", "ring", "fault", "mm", "mil", "deg"}


def named_faults(name: str) -> tuple[bool, ...] | None:
    """For each of `FAULTS`, whether a name such as `normal`, `inner_7` or `inner+outer_0.4` holds it.

    None if the name has any other word, since "outer seal" or "not inner" would be misread.
    """
    words = set(re.findall(r"[^\W\d_]+", name.casefold())) - _QUALIFIERS
    if words and (words <= _HEALTHY or words <= set(FAULTS)):
        return tuple(fault in words for fault in FAULTS)
    return None
