"""Simulated recordings of random machines, half of them healthy, as a user would hand them in."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wicnn.recordings.bearings import CATALOG, FaultOrders
from wicnn.recordings.simulator import REFERENCE_SIZE_MM, simulate
from wicnn.recordings.simulator_random import random_installation

_MAX_SAMPLES = 400_000
_FAULT_SHARES = (0.35, 0.35, 0.2, 0.1)  # inner, outer, ball, cage


class Trial(NamedTuple):
    samples: np.ndarray
    sample_rate_hz: float
    stated_rpm: float
    orders: FaultOrders
    faults: tuple[str, ...]
    snr_db: float


def draw_trial(seed: int) -> Trial:
    rng = np.random.default_rng(seed)
    machine, rpm, rate = random_installation(rng)
    if rng.random() < 0.15:  # the hardest geometry: every order is near a shaft harmonic
        machine = replace(machine, orders=CATALOG["6203"])
    seconds = min(np.exp(rng.uniform(np.log(20), np.log(400))) * 60 / rpm, _MAX_SAMPLES / rate)
    count = int(rng.choice(3, p=(0.5, 0.4, 0.1)))
    faults = tuple(rng.choice(FaultOrders._fields, count, replace=False, p=_FAULT_SHARES).tolist())
    sizes = {part: REFERENCE_SIZE_MM * (rng.uniform(0.5, 1) if n else 1) for n, part in enumerate(faults)}
    if not faults and rng.random() < 0.4:
        # No real raceway is perfect: dents at least 22 dB under the noise belong to a healthy bearing.
        machine = replace(machine, snr_db=rng.uniform(-34, -22))
        sizes = {str(part): REFERENCE_SIZE_MM for part in rng.choice(FaultOrders._fields, 2, replace=False)}
    swing = float(rng.choice([0, 0.003, 0.02], p=(0.6, 0.3, 0.1)))
    samples = simulate(machine, sizes, rpm, rate, seconds, bearing_seed=seed, speed_swing=swing)
    if rng.random() < 0.4:
        # A sound bearing's stiffness varies as the balls pass, and its balls differ in size.
        turns = np.arange(len(samples)) * (rpm / 60 / rate) * rng.uniform(0.98, 1)
        for order in (machine.orders.outer, machine.orders.cage):
            for harmonic in (1, 2):
                samples *= 1 + rng.uniform(0, 0.08) / harmonic**2 * np.cos(
                    2 * np.pi * harmonic * order * turns
                )
    return Trial(samples, rate, rpm * rng.uniform(0.97, 1.03), machine.orders, faults, machine.snr_db)
