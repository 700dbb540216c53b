"""The product outside its checkout. The slow tests install every dependency, and so need a package index."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from wicnn.roots import WORKFLOW


def build_wheel(folder):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, WORKFLOW]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_carries_a_workflow_that_runs(study, undisturbed, tmp_path):
    with zipfile.ZipFile(build_wheel(tmp_path)) as wheel:
        wheel.extractall(tmp_path / "site")
    output = study.run("--printshellcmds", env={"PYTHONPATH": str(tmp_path / "site")})
    assert str(tmp_path / "site" / "wicnn" / "stages" / "launch.py") in output
    assert study.tables() == undisturbed.tables()


@pytest.mark.slow
@pytest.mark.parametrize(("python", "source"), [("python3.11", "git"), ("python3.13", "wheel")])
def test_a_new_environment_runs_a_first_study(python, source, tmp_path):
    if not shutil.which(python):
        pytest.skip(f"{python} is not installed")
    package = build_wheel(tmp_path) if source == "wheel" else f"git+{WORKFLOW.as_uri()}"
    subprocess.run([python, "-m", "venv", tmp_path / "env"], check=True)
    tools, study = tmp_path / "env" / "bin", tmp_path / "study"
    study.mkdir()
    subprocess.run([tools / "pip", "install", "--quiet", "--no-compile", package], check=True)
    subprocess.run([tools / "wicnn", "init", "."], cwd=study, check=True)
    subprocess.run([tools / "wicnn", "run", "--cores", "2"], cwd=study, check=True)
    assert (study / "results" / "report" / "index.html").stat().st_size > 10_000
    assert "spectrum_linear" in subprocess.check_output([tools / "wicnn", "table"], cwd=study, text=True)
