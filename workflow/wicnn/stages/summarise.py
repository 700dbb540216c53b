"""An experiment's tables, from the scores of its runs."""

from typing import Any

import pandas as pd

from wicnn.experiment.audit import audit
from wicnn.experiment.examples import Tensors
from wicnn.experiment.statistics import ROW, comparisons, summarise
from wicnn.experiment.store import Store
from wicnn.tables import write_table


def write_tables(index: dict[str, Any], store: Store) -> None:
    runs, recordings, audits = [], [], []
    for row in index["rows"]:
        tensors = Tensors(store)
        for split in row["splits"]:
            names = {key: row[key] for key in ROW} | {"split": split["name"]}
            for run in split["runs"]:
                model = store.folder(run["train"]).relative_to(store.results).as_posix()
                for evaluation, score in store.json(run["score"], "scores.json").items():
                    keys = names | {"seed": run["seed"], "evaluation": evaluation}
                    sizes = {key: score[key] for key in ("n_windows", "window_seconds")}
                    runs.append(
                        keys | score["metrics"] | sizes | {"simulated": row["simulated"], "model": model}
                    )
                    recordings += [
                        keys | {"recording": r, "accuracy": a} for r, a in score["recordings"].items()
                    ]
            n_classes = len(split["targets"]["names"])
            sides = {name: (side, tensors.examples(side, n_classes)) for name, side in split["sides"].items()}
            train = sides.pop("train")
            for evaluation, side in sides.items():
                audits.append(names | {"kind": split["kind"], "evaluation": evaluation} | audit(train, side))

    folder, table = store.results / index["experiment"], pd.DataFrame(runs)
    write_table(folder / "runs.csv", table)
    write_table(folder / "audit.csv", pd.DataFrame(audits))
    write_table(
        folder / "comparisons.csv", comparisons(table, pd.DataFrame(recordings), index["rows"][0]["metric"])
    )
    write_table(folder / "summary.csv", summarise(table))
