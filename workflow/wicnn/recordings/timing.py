"""The sample rate and the gaps that a column of times shows."""

import numpy as np

# Times without a unit are seconds only where milliseconds would mean a rate past any accelerometer's.
_LOWEST_RATE_WITHOUT_UNIT_HZ = 300.0
_BLOCK = 1 << 20


def _steps(times: np.ndarray) -> np.ndarray:
    return (
        np.diff(times) / np.timedelta64(1, "s") if times.dtype.kind in "mM" else np.diff(times.astype(float))
    )


def rate_from_times(times: np.ndarray, seconds_per_unit: float | None) -> tuple[float | None, int]:
    """The rate in Hz (None if the times do not settle it) and the number of jumps in `times`, shape (n,)."""
    if times.dtype.kind in "mM":
        seconds_per_unit = 1.0
    first_steps = _steps(times[:_BLOCK])
    if not (first_steps > 0).any():
        return None, 0
    usual = float(np.median(first_steps[first_steps > 0]))

    span, count, gaps, low, high, repeats = 0.0, 0, 0, usual, usual, False
    for start in range(0, len(times) - 1, _BLOCK):
        steps = _steps(times[start : start + _BLOCK + 1])
        # Times written with few digits repeat and then leap, which is no gap.
        repeats = repeats or bool((steps == 0).any())
        regular = steps >= 0 if repeats else (steps > 0) & (steps < 2.5 * usual)
        doubled = regular & (steps > 1.5 * usual)
        if not repeats and doubled.mean() < 0.01:  # rare, so a lost sample and not rounding
            regular &= ~doubled
        steps, gaps = steps[regular], gaps + int((~regular).sum())
        span, count = span + float(steps.sum()), count + len(steps)
        low, high = steps.min(initial=low), steps.max(initial=high)

    rate = count / span / (seconds_per_unit or 1.0)
    uncertainty = (high - low) * (gaps + 1) / span + 1e-9
    if uncertainty > 0.05 or (seconds_per_unit is None and rate < _LOWEST_RATE_WITHOUT_UNIT_HZ):
        return None, gaps
    # The roundest rate that the digits of the times allow: 12000, not 12000.003.
    roundings = (float(f"{rate:.{digits}g}") for digits in range(2, 18))
    return next(rounded for rounded in roundings if abs(rounded / rate - 1) <= uncertainty), gaps
