"""The command of every rule: `python -P launch.py PLAN TASK... [--gpu]`.

It is run by its path, so that it works in an environment that has the dependencies but not wicnn itself.
"""

import argparse
import os
import platform
import sys
from pathlib import Path


def limit_threads(gpu: bool, compiled: Path) -> None:
    """Must precede the import of NumPy and JAX. The grid is parallel over jobs, so each takes one core."""
    for variable in ("PJRT_NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    os.environ["JAX_PLATFORMS"] = "cuda,cpu" if gpu else "cpu"
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # jobs share the device
    if gpu:  # tuning Triton's matrix products takes longer than a whole training
        os.environ.setdefault("XLA_FLAGS", "--xla_gpu_enable_triton_gemm=false")
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(compiled / platform.node()))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")


def has_gpu() -> bool:
    """Without one JAX would quietly take the CPU, where the full VGG16 trains for hours."""
    import jax

    try:
        return jax.default_backend() != "cpu"
    except RuntimeError:  # there is a device, but not JAX's CUDA plugin
        return False


def main() -> int:
    parser = argparse.ArgumentParser(description="Run jobs of a plan, and whatever they still need.")
    parser.add_argument("plan", type=Path, help="a file in results/jobs/plans")
    parser.add_argument("tasks", nargs="+", help="a job, such as train/<key>, or summarise/<experiment>")
    parser.add_argument("--gpu", action="store_true")
    arguments = parser.parse_args()
    limit_threads(arguments.gpu, arguments.plan.absolute().parents[1] / "compiled")

    from wicnn.errors import InputError
    from wicnn.stages.runner import Runner

    try:
        if arguments.gpu and not has_gpu():
            raise InputError("JAX finds no GPU. Install wicnn's `cuda` extra, or leave out the gpu profile.")
        runner = Runner(arguments.plan.absolute())
        for task in arguments.tasks:
            runner.run(task)
    except InputError as error:
        print(f"wicnn: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"wicnn: {error}. Finished jobs are kept: fix this and run again.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    # The package beside this file must win over any installed copy, but its neighbours must not.
    sys.path.insert(0, str(Path(__file__).parents[2]))
    import wicnn  # noqa: F401

    del sys.path[0]
    sys.exit(main())
