"""`wicnn run`: Snakemake on the packaged workflow, with the study in the current folder."""

import argparse
import os
import sys

from wicnn.roots import WORKFLOW

PROFILES = WORKFLOW / "workflow" / "profiles"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("arguments", nargs="*", help="for example: --cores 2 --profile gpu")


def run(arguments: argparse.Namespace) -> int:
    packaged = {folder.name: str(folder) for folder in PROFILES.iterdir()}
    given = arguments.arguments
    words = [
        packaged.get(word, word) if before == "--profile" else word
        for before, word in zip(["", *given], given, strict=False)
    ]
    # Jobs lock and write their own outputs safely, so a killed run needs no unlocking.
    defaults = [
        "--snakefile",
        str(WORKFLOW / "Snakefile"),
        "--scheduler",
        "greedy",
        "--rerun-incomplete",
        "--nolock",
    ]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *defaults, *words])
