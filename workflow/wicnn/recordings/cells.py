"""Numbers in manifest cells, as people type them."""

import re

from wicnn.errors import InputError

_UNITS = {
    "sample_rate_hz": {"": 1, "hz": 1, "k": 1000, "khz": 1000},
    "rpm": {"": 1, "rpm": 1},
    "n_samples": {"": 1},
}
# What a value can be. It settles whether the mark in 12,000 or 1.797 groups thousands.
_PLAUSIBLE = {"sample_rate_hz": (100, 1e8), "rpm": (10, 1e6), "n_samples": (1000, 1e12)}


def parse_number(column: str, text: str) -> float | None:
    """The positive number in a `sample_rate_hz`, `rpm` or `n_samples` cell; None if it is empty."""
    compact = re.sub(r"[\s'’_]", "", text).casefold()
    if not compact:
        return None
    match = re.fullmatch(r"\+?(\d[\d.,]*(?:e[-+]?\d+)?)([a-z]*)", compact)
    readings = set()
    if match and match[2] in _UNITS[column]:
        for decimal, group in (".,", ",."):
            if re.fullmatch(rf"(\d+|[1-9]\d{{0,2}}(\{group}\d{{3}})+)(\{decimal}\d*)?(e.*)?", match[1]):
                value = float(match[1].replace(group, "").replace(decimal, "."))
                readings.add(round(value * _UNITS[column][match[2]], 9))
    if len(readings) == 2:
        low, high = _PLAUSIBLE[column]
        plausible = {value for value in readings if low <= value < high}
        if len(plausible) != 1:
            raise InputError(
                f"`{column}` {text!r} may mean {min(readings):g} or {max(readings):g}; "
                "write it without a thousands mark, and with fewer than three decimals"
            )
        readings = plausible
    if not readings or not 0 < min(readings) < 1e12:
        raise InputError(f"`{column}` is {text!r}; write a positive number, or leave it empty")
    return readings.pop()


def number_text(value: float | None) -> str:
    """1730, not 1730.0, so that experiments can select rows by it."""
    return "" if value is None else f"{value:.12g}"
