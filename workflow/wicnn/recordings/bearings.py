"""Bearing geometry and the fault frequencies that follow from it."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from wicnn.errors import InputError


class FaultOrders(NamedTuple):
    """Impacts per shaft revolution, with the outer ring at rest."""

    inner: float  # BPFI
    outer: float  # BPFO
    ball: float  # 2 × BSF: a damaged ball strikes both rings in each spin
    cage: float  # FTF


def fault_orders(
    balls: int, ball_diameter: float, pitch_diameter: float, angle_deg: float = 0
) -> FaultOrders:
    ratio = ball_diameter / pitch_diameter * math.cos(math.radians(angle_deg))
    return FaultOrders(
        inner=balls / 2 * (1 + ratio),
        outer=balls / 2 * (1 - ratio),
        ball=pitch_diameter / ball_diameter * (1 - ratio**2),
        cage=(1 - ratio) / 2,
    )


CATALOG = {
    "6202": fault_orders(8, 6.0, 25.3),  # approximate: makers differ
    "6203": fault_orders(8, 0.2656, 1.122),
    "6205": fault_orders(9, 0.3126, 1.537),
}


_GEOMETRY = {"balls", "ball_diameter", "pitch_diameter"}
_SYNONYMS = {
    "bpfi": "inner",
    "bpfo": "outer",
    "ftf": "cage",
    "contact_angle": "angle_deg",
    "angle": "angle_deg",
}
_PAIR = r"([a-z_]+)\s*[=:]\s*(\d+(?:[.,]\d+)?)"
_FORMS = (
    "give its geometry (balls=9 ball_diameter=7.94 pitch_diameter=39.04, optionally angle_deg), "
    "its fault orders (inner=5.42 outer=3.58, optionally ball and cage), or `unknown`"
)


def parse_bearing(text: str | Mapping[str, float]) -> FaultOrders | None:
    """The orders of a catalog name, a geometry or stated orders; None for an unknown bearing."""
    line = bearing_text(text).strip().casefold()
    if line in ("", "unknown"):
        return None
    # A maker before the number, and seals or clearance after it, leave the geometry as it is.
    name = re.fullmatch(r"[a-z]*[ -]?(\d{4,5})(?:\.0|[-/ a-z](?!.*\d{4})[-/ a-z0-9]*)?", line)
    if name and name[1] in CATALOG:
        return CATALOG[name[1]]
    pairs = re.findall(_PAIR, line)
    if not pairs:
        raise InputError(f"bearing {text!r} is not in the catalog ({', '.join(CATALOG)}); {_FORMS}")
    values = {_SYNONYMS.get(key, key): float(value.replace(",", ".")) for key, value in pairs}
    if len(values) == len(pairs) and not re.sub(_PAIR, "", line).strip(" ,;{}"):
        if _GEOMETRY <= values.keys() <= _GEOMETRY | {"angle_deg"}:
            return _from_geometry(line, **values)
        if {"inner", "outer"} <= values.keys() <= set(FaultOrders._fields):
            return _from_orders(line, **values)
    raise InputError(f"bearing {line!r} is not understood; {_FORMS}")


def bearing_text(bearing: str | Mapping[str, float]) -> str:
    """The one-line form, as it stands in a manifest cell."""
    if isinstance(bearing, str):
        return bearing
    return " ".join(f"{key}={value}" for key, value in bearing.items())


def _from_geometry(
    line: str, balls: float, ball_diameter: float, pitch_diameter: float, angle_deg: float = 0
) -> FaultOrders:
    fits = 0 < balls * ball_diameter <= math.pi * pitch_diameter and ball_diameter < pitch_diameter
    if not (fits and balls >= 3 and balls.is_integer() and angle_deg <= 90):
        raise InputError(
            f"bearing {line!r} cannot be built: it needs a whole number of balls (per row) that fit on the "
            "pitch circle, both diameters in one unit, and an angle of at most 90 degrees"
        )
    return fault_orders(int(balls), ball_diameter, pitch_diameter, angle_deg)


def _from_orders(
    line: str, inner: float, outer: float, ball: float | None = None, cage: float | None = None
) -> FaultOrders:
    if not (1 <= outer < inner <= 50 and ball != 0 and (cage is None or 0 < cage < 1)):
        raise InputError(
            f"bearing {line!r} is impossible: orders are multiples of shaft speed, not Hz, "
            "with inner > outer > 1 > cage"
        )
    # Inner plus outer is the number of balls, and their difference gives the ratio of the diameters.
    ratio = (inner - outer) / (inner + outer)
    return FaultOrders(inner, outer, ball or (1 - ratio**2) / ratio, cage or (1 - ratio) / 2)
