"""The options that say how to read a recording."""

import argparse
import math


def add_recording_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--channel", help="the signal's name, where a file holds several")
    parser.add_argument("--sample-rate", type=positive_number, metavar="HZ", help="where a file states none")
    parser.add_argument("--rpm", type=positive_number, help="the shaft's speed")
    parser.add_argument(
        "--bearing",
        help="a name (6205), a geometry ('balls=9 ball_diameter=7.94 pitch_diameter=39.04') "
        "or fault orders ('inner=5.42 outer=3.58')",
    )
    parser.add_argument(
        "--decimal", choices=(".", ","), metavar="MARK", help="'.' or ',', where a comma is ambiguous"
    )


def positive_number(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number such as 12000 or 1797.5")
