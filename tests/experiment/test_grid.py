import subprocess
import sys
from collections import Counter

import pytest

from wicnn.errors import InputError
from wicnn.experiment import jobs
from wicnn.experiment.config import load_config, merged
from wicnn.experiment.grid import plan_grid

TABLE3 = {"seeds": 2, "methods": "cnn,wi_cnn,asr_wi_cnn", "experiments": {"table3": None}}


def plan(changes=None, gpu=False):
    return plan_grid(load_config(merged(TABLE3, changes or {})), gpu)


def new_jobs(before, after):
    return Counter(job.split("/")[0] for job in set(after.graph) - set(before.graph))


def test_an_added_seed_trains_only_that_seed():
    assert new_jobs(plan(), plan({"seeds": 3})) == {"train": 5, "score": 5}


def test_a_new_learning_rate_repeats_no_preprocessing():
    changed = plan({"pipelines": {"cnn": {"training": {"learning_rate": "1e-3"}}}})
    assert new_jobs(plan(), changed) == {"train": 10, "score": 10}


def test_edited_resonance_code_reruns_resonance_and_what_follows(monkeypatch):
    before, read = plan(), jobs._read
    monkeypatch.setattr(jobs, "_read", lambda m: ("edited", []) if m == "wicnn.signal.resonance" else read(m))
    monkeypatch.setattr(jobs, "source_digest", jobs.source_digest.__wrapped__)
    assert new_jobs(before, plan()) == {"enhance": 2, "windows": 2, "tensors": 4, "train": 4, "score": 4}


def test_experiments_share_their_models_whatever_their_name_or_folder():
    other = plan({"results": "elsewhere", "experiments": {"noise": {"noise_db": 0, "tasks": [{}]}}})
    assert set(new_jobs(plan(), other)) == {"tensors", "score"}


def test_another_dataset_reruns_nothing():
    added = {"experiments": {"mine": {"dataset": "uestc", "methods": "cnn"}}}
    assert set(plan().graph) < set(plan(added).graph)


def test_the_full_vgg_needs_the_gpu_profile():
    both = {"methods": "stft_vgg16,stft_vgg16_slim", "experiments": {"compound": None}}
    assert plan(both).left_out == {"stft_vgg16"}
    assert "stft_vgg16" in {row["method"] for row in plan(both, gpu=True).indexes["compound"]["rows"]}


def test_planning_the_whole_grid_imports_nothing_heavy():
    script = (
        "import sys; from wicnn.experiment.wiring import Wiring; grid = Wiring({}, [], False, False);"
        "print(len(grid.experiments), *{'jax', 'mlflow', 'scipy.signal'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["10"]


def experiment(**keys):
    return {"experiments": {"table3": keys}}


def pipeline(**keys):
    return {"pipelines": {"cnn": keys}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 3}, r"seed: unknown key. Did you mean 'seeds'"),
        ({"seeds": "many"}, r"seeds: .*integer.*'many'"),
        ({"seeds": 0}, r"seeds: .*greater than or equal to 1"),
        ({"methods": "wicnn"}, r"'wicnn' is not known. Did you mean 'wi_cnn'"),
        ({"methods": "wdcnn"}, r"no experiment has a method left"),
        (pipeline(training={"learning_rat": 1}), r"pipelines.cnn.training.learning_rat: .*'learning_rate'"),
        (pipeline(training={"learning_rate": -1}), r"learning_rate: .*greater than 0"),
        (pipeline(encoder={"kind": "waveform"}), r"needs `encoder: \{kind: gramian\}`"),
        (pipeline(base="wi_cnn"), r"leads back"),
        (pipeline(segmenter={"length": 5}), r"row \d+: 100.mat gives 'validation' 2.02 s, but cnn needs 5 s"),
        (experiment(dataset="cwr"), r"Did you mean 'cwru'"),
        (experiment(holdout=1.5), r"experiments.table3.holdout: .*less than 1"),
        (experiment(where={"sensr": "DE"}), r"no column 'sensr'"),
        (experiment(train_on={"rpm": 1731}), r"no recording has rpm = '1731'. Choose from: 1730"),
        (experiment(train_on={"fault": ["inner", "ball"]}), r"class 'normal' .* not on the training side"),
        (experiment(rows=[{"methods": "cnn"}] * 2), r"variant 'default' twice"),
        ({"experiments": {"../x": {}}}, r"cannot name a folder"),
        ({"experiments": {"jobs": {}}}, r"results folder uses this name"),
    ],
)
def test_bad_config_names_the_key_and_the_fix(changes, message):
    with pytest.raises(InputError, match=message):
        plan(changes)
