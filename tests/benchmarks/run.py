"""Run the benchmarks: `python -m tests.benchmarks.run [names…]`.

Each module beside this one that defines `rows()` runs in a process of its own, on one core with one thread.
Comparisons go to results/benchmarks.json and plain timings to results/timings.json. Naming modules replaces
their rows and keeps the others'. Beside a GPU, whose compiler needs them, all cores are used, unless
JAX_PLATFORMS=cpu is set.
"""

import argparse
import importlib
import json
import multiprocessing
import os
import platform
import re
import shutil
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

FOLDER = Path(__file__).parent
RESULTS = FOLDER.parents[1] / "results"
POOLS = ["PJRT_NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"]
ON_GPU = bool(shutil.which("nvidia-smi")) and os.environ.get("JAX_PLATFORMS") != "cpu"


def main():
    sources = {path.stem: path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("*.py"))}
    known = [name for name, source in sources.items() if re.search(r"^def rows\(", source, re.MULTILINE)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; all by default")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}; choose from {', '.join(known)}")

    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # PyTorch shares the GPU
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.pop("MLFLOW_TRACKING_URI", None)  # never write to a developer's own store
    if not ON_GPU:
        os.environ.update(dict.fromkeys(POOLS, "1"))
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    failed = []
    for name in names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            try:
                rows = process.submit(measure, name).result()
            except Exception:  # the remaining benchmarks are still worth having
                traceback.print_exc()
                failed.append(name)
                rows = []
        others = set(known) - {name}
        save("benchmarks.json", [row for row in rows if row["baseline"]], others)
        save("timings.json", [row for row in rows if not row["baseline"]], others)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


def measure(name):
    rows, hardware = [], f"{processor()}, {'all cores' if ON_GPU else 'one core'}"
    for row in importlib.import_module(f"tests.benchmarks.{name}").rows():
        rows.append({"hardware": hardware, **row, "module": name})
        against = f"  {row['speedup']:.1f}× {row['baseline']}" if row["baseline"] else ""
        print(f"{row['name']:<18} {row['case']:<48} {row['seconds'] * 1e3:10.2f} ms{against}", flush=True)
    return rows


def save(filename, rows, kept_modules):
    path = RESULTS / filename
    earlier = json.loads(path.read_bytes()) if path.exists() else []
    rows = [row for row in earlier if row.get("module") in kept_modules] + rows
    RESULTS.mkdir(exist_ok=True)
    path.write_text(json.dumps(rows, indent=1) + "\n")


def processor():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.machine()


if __name__ == "__main__":
    main()
