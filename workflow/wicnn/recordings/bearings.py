"""Bearing geometry and the fault frequencies that follow from it."""

import math
from typing import NamedTuple

from wicnn.errors import InputError


class FaultOrders(NamedTuple):
    """Impacts per shaft revolution, with the outer ring at rest."""

    inner: float  # BPFI
    outer: float  # BPFO
    ball: float  # 2 × BSF: a damaged ball strikes both rings in each spin
    cage: float  # FTF


def fault_orders(balls: int, ball_diameter: float, pitch_diameter: float, angle_deg: float = 0) -> FaultOrders:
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


def parse_bearing(text: str) -> FaultOrders | None:
    """The orders of a catalog name or a geometry; None for an unknown bearing."""
    if text.strip().casefold() in ("", "unknown"):
        return None
    if text.strip() in CATALOG:
        return CATALOG[text.strip()]
    raise InputError(f"bearing {text!r} is not in the catalog ({', '.join(CATALOG)})")
