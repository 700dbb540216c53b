import itertools
from types import SimpleNamespace

from wicnn.files import read_json
from wicnn.stages import fetch, runner


def test_a_job_records_its_own_time_without_that_of_inputs_built_on_the_way(
    run_study, tiny_config, tmp_path, monkeypatch
):
    fetched, real_fetch = itertools.count(1), fetch.run
    clock = SimpleNamespace(now=0, perf_counter=lambda: clock.now)

    def slow_fetch(*arguments):
        clock.now = 100 * next(fetched)
        real_fetch(*arguments)

    monkeypatch.setattr(runner, "time", clock)
    monkeypatch.setattr(fetch, "run", slow_fetch)
    study = {"seeds": 1, "experiments": {"own": {"dataset": "simulated_rig", "methods": "spectrum_linear"}}}
    jobs = run_study(tiny_config | study, tmp_path) / "jobs"
    recorded = {(path.parts[-3], read_json(path)["seconds"]) for path in jobs.glob("*/*/done.json")}
    assert recorded == {("fetch", 100), ("tensors", 0), ("train", 0), ("score", 0)}
