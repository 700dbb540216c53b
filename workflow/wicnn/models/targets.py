"""What a network predicts."""

from typing import NamedTuple


class Targets(NamedTuple):
    """One output per name: exactly one holds for an example, or any number if `multilabel`."""

    names: tuple[str, ...]
    multilabel: bool
