import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from wicnn.signal.line_snr import power_envelope
from wicnn.signal.resonance import (
    CHUNK,
    System,
    analytic_snr,
    at_rest,
    integrate,
    output_envelope,
    respond,
    thermal_force,
    well_crossings,
)


def error_against_scipy(step, system=System(1.0, 1.0, 0.5), duration=8.0):  # noqa: B008
    def drive(time):
        return 0.6 * np.sin(1.3 * time)

    def slope(time, state):
        x, v = state
        return v, system.a * x - system.b * x**3 - system.damping * v + drive(time)

    times = np.arange(round(duration / step)) * step
    exact = solve_ivp(slope, (0, duration + step), [1, 0], t_eval=times + step, rtol=1e-10, atol=1e-12).y[0]
    return np.abs(respond(system, drive(times).astype(np.float32), step) - exact).max()


def test_integrator_converges_to_scipy_at_first_order():
    steps = np.array([0.04, 0.02, 0.01, 0.005])
    errors = [error_against_scipy(step) for step in steps]
    assert errors[-1] < 5e-3
    assert np.polyfit(np.log(steps), np.log(errors), 1)[0] == pytest.approx(1, abs=0.15)


def ensemble(system, intensity, step, steps, particles, drive=0.0):
    force = thermal_force(jax.random.key(0), (steps, particles), intensity, step) + drive
    return np.asarray(integrate(system, force, step, at_rest(system))[1])


def test_escape_follows_kramers_rate():
    a, b, damping, temperature, step = 1.0, 1.0, 1.5, 0.05, 0.05
    system = System(a, b, damping)
    paths = ensemble(system, damping * temperature, step, 60_000, 200)
    measured = sum(well_crossings(system, path) for path in paths.T) / (paths.size * step)
    transmission = (np.sqrt(damping**2 / 4 + a) - damping / 2) / np.sqrt(a)
    kramers = transmission * np.sqrt(2 * a) / (2 * np.pi) * np.exp(-(a**2) / (4 * b * temperature))
    assert measured == pytest.approx(kramers, rel=0.2)


def test_snr_rises_then_falls_with_noise():
    step, steps, cycles = 0.05, 1 << 16, 16
    drive = 0.1 * jnp.sin(2 * np.pi * cycles * jnp.arange(steps) / steps)[:, None]

    def snr(intensity):
        wells = np.sign(ensemble(System(1.0, 1.0, 1.0), intensity, step, steps, 32, drive))
        power = np.mean(np.abs(np.fft.rfft(wells, axis=0)) ** 2, axis=1)
        return power[cycles] / np.median(power[cycles - 6 : cycles + 7])

    weak, matched, strong = snr(0.025), snr(0.13), snr(1.5)
    assert matched > 3 * max(weak, strong)


def test_chunks_join_without_a_seam():
    system, samples = (
        System(0.3, 0.01, 0.3),
        np.random.default_rng(0).standard_normal(CHUNK + 500, np.float32),
    )
    at_once = integrate(system, 0.2 * samples, 1.0, at_rest(system))[1]
    np.testing.assert_allclose(respond(system, 0.2 * samples, 1.0), at_once, rtol=1e-4)


@pytest.mark.parametrize("block", [1, 4, 20])
def test_the_fused_envelope_is_the_envelope_of_the_response(block):
    system, force = System(0.3, 1e-4, 0.3), np.random.default_rng(0).standard_normal(2000, np.float32)
    fused, plain = (
        output_envelope(system, force, 1.0, block),
        power_envelope(respond(system, force, 1.0), block),
    )
    np.testing.assert_allclose(fused - fused.mean(), plain - plain.mean(), atol=0.02)


def test_wobbling_on_the_barrier_is_no_crossing():
    assert well_crossings(System(1, 1, 1), np.array([1, 0.1, -0.1, 0.1, -0.1, -1, 0.1, -1, 1])) == 2


def test_analytic_snr_is_equation_3():
    a, b, amplitude, omega, noise = 0.7, 1.3, 0.1, 0.005, 0.3
    decay = np.exp(-(a**2) / (2 * b * noise))
    denominator = 4 * a * b * noise**2 * decay + 2 * b * noise**2 * np.pi**2 * omega**2
    printed = a * amplitude**2 * np.sqrt(2 * a) / (4 * b * noise**2) * np.sqrt(decay)
    printed /= 1 - 2 * a**2 * amplitude**2 * decay / denominator
    assert analytic_snr(System(a, b, 1.0)) == pytest.approx(printed, rel=1e-5)
