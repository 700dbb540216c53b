"""What the two sides of a split share, and how far giveaways alone would get."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from wicnn.experiment.examples import Examples, Member
from wicnn.experiment.metrics import accuracy

Side = tuple[Sequence[Member], Examples]


def audit(train: Side, evaluation: Side) -> dict[str, Any]:
    def shared(*keys: str) -> int:
        first, second = (
            {tuple(dict(member)[key] for key in keys) for member in side} for side, _ in (train, evaluation)
        )
        return len(first & second)

    bearings_known = all(member["bearing_id"] for side, _ in (train, evaluation) for member in side)
    counts = [np.unique(examples.truth, axis=0, return_counts=True)[1] for _, examples in (train, evaluation)]
    return {
        "shared_samples": shared_samples(train[1], evaluation[1]),
        "shared_recordings": shared("dataset", "file"),
        "shared_bearings": shared("dataset", "bearing_id") if bearings_known else None,
        "shared_rigs": shared("dataset"),
        "train_windows": len(train[1].truth),
        "evaluation_windows": len(evaluation[1].truth),
        "train_balance": counts[0].min() / counts[0].max(),
        "evaluation_balance": counts[1].min() / counts[1].max(),
        "chance": 1 / len(counts[1]),
        "giveaway_accuracy": _giveaway_accuracy(train[1], evaluation[1], raw=True),
        "tuning_giveaway_accuracy": _giveaway_accuracy(train[1], evaluation[1], raw=False),
    }


def shared_samples(first: Examples, second: Examples) -> int:
    """How many raw samples lie in a window of both, counted from the windows that were really cut."""
    spans: dict[str, tuple[list[np.ndarray], list[np.ndarray]]] = defaultdict(lambda: ([], []))
    for side, examples in enumerate((first, second)):
        pieces = np.split(examples.spans, np.flatnonzero(np.diff(examples.member)) + 1)
        for part, piece in zip(examples.parts, pieces, strict=True):
            spans[part["recording"]][side].append(piece)
    return sum(_covered(a) + _covered(b) - _covered(a + b) for a, b in spans.values() if a and b)


def _covered(pieces: list[np.ndarray]) -> int:
    spans = np.concatenate(pieces)
    starts, stops = spans[spans[:, 0].argsort()].T
    reached = np.concatenate([[0], np.maximum.accumulate(stops)[:-1]])
    return int(np.maximum(stops - np.maximum(starts, reached), 0).sum())


def _giveaway_accuracy(train: Examples, evaluation: Examples, raw: bool) -> float:
    """Balanced accuracy of a tree that sees the window length and the enhancer's parameters.

    With `raw` it also sees the amplitude and the file's rate, which conditioning hides from the networks.
    """

    def features(examples: Examples) -> np.ndarray:
        rows = [
            [*part["parameters"].values(), *([part["file_rate_hz"]] if raw else [])]
            for part in examples.parts
        ]
        columns = [np.array(rows)[examples.member], *([examples.amplitude] if raw else [])]
        return np.log(np.column_stack(columns) + 1e-30)

    classes, which = np.unique(train.truth, axis=0, return_inverse=True)
    tree = DecisionTreeClassifier(max_leaf_nodes=4 * len(classes), class_weight="balanced", random_state=0)
    decided = classes[tree.fit(features(train), which.ravel()).predict(features(evaluation))].astype(bool)
    return accuracy(evaluation.truth, decided, balanced=True)
