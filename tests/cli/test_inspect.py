import json

import numpy as np
import pytest

from wicnn.cli.main import main

X = np.random.default_rng(0).normal(size=24000)


@pytest.fixture
def inspect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def inspect(*options, **arrays):
        np.savez("a.npz", **arrays)
        return main(["inspect", "a.npz", *options]), *capsys.readouterr()

    return inspect


def test_a_sound_signal(inspect):
    code, out, _ = inspect("--json", "--channel", "a", a=X, b=-X)
    report = json.loads(out)
    assert (code, report["n_samples"], report["sample_rate_hz"], report["channels"]) == (
        0,
        24000,
        None,
        ["a", "b"],
    )
    assert report["std"] == pytest.approx(X.std())
    assert report["clipped_samples"] == report["missing_samples"] == report["stuck_stretches"] == 0
    assert "24,000 samples, 2 s" in inspect(a=X, fs=12000)[1]


def test_clipping_and_gaps_are_counted(inspect):
    x = X.clip(-2, 2)
    x[1000:1100], x[5000:5007] = 0, np.nan
    code, out, err = inspect("--json", a=x)
    report = json.loads(out)
    assert report["clipped_samples"] == (np.abs(x) == 2).sum()
    assert (report["missing_samples"], report["stuck_stretches"]) == (7, 1)
    assert report["std"] == pytest.approx(np.nanstd(x))
    assert code == 1
    assert "a.npz: channel 'a' has 7 missing" in err


def test_several_channels_are_listed(inspect):
    code, _, err = inspect(a=X, b=-X)
    assert code == 1
    assert "several channels (a, b)" in err


def test_the_plot(inspect, tmp_path):
    assert "the plot needs --sample-rate and --rpm" in inspect("--bearing", "6205", a=X)[2]
    assert inspect("--bearing", "6205", "--rpm", "1797", a=X, fs=12000)[0] == 0
    assert (tmp_path / "a-envelope.png").read_bytes().startswith(b"\x89PNG")
