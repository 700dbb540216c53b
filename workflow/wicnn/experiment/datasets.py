"""A study's datasets: their entries, their fetch jobs, and the form that their samples are brought to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from wicnn.errors import InputError
from wicnn.experiment.config import Config, require_known
from wicnn.experiment.jobs import Graph
from wicnn.experiment.settings import Block
from wicnn.experiment.splits import Part
from wicnn.experiment.traces import PartSpec
from wicnn.recordings.dataset import load_dataset
from wicnn.recordings.entry import Entry

MOST_CONDITIONS, FILES_PER_JOB = 12, 100
COMMON_BAND = 0.43  # of the rate: below the roll-off of both recorders and resampling filters
BYTES_PER_SAMPLE = 20  # the peak over reading, conditioning and enhancing


def short_digest(entry: Entry) -> str:
    return entry.digest[:20]


def memory_mb(n_samples: int) -> int:
    return 1000 + BYTES_PER_SAMPLE * n_samples // 10**6


@dataclass
class Datasets:
    config: Config
    graph: Graph
    cache: Path
    _entries: dict[str, list[Entry]] = field(default_factory=dict)
    _fetch: dict[tuple[str, str], str] = field(default_factory=dict)
    _form: dict[str, tuple[float, float | None]] = field(default_factory=dict)

    def entries(self, name: str) -> list[Entry]:
        if name not in self._entries:
            require_known(name, self.config.study.datasets, "dataset")
            settings = self.config.study.datasets[name]
            entries = self._entries[name] = load_dataset(
                name, settings, self.config.dataset_folders[name], self.cache
            )
            rates = {entry.sample_rate_hz for entry in entries}
            rate = settings.resample_hz or min(rates)
            if settings.band_limit_hz and settings.band_limit_hz > rate / 2:
                raise InputError(
                    f"datasets.{name}.band_limit_hz: lower it to half the rate, {rate / 2:g} Hz, or less"
                )
            unequal = len(rates) > 1
            self._form[name] = (
                rate,
                settings.band_limit_hz or (COMMON_BAND * min(rate, *rates) if unequal else None),
            )
            self._add_fetch_jobs(entries)
        return self._entries[name]

    def form(self, dataset: str, block: Block, any_rate: bool) -> tuple[float, float | None]:
        """The rate and band limit. Datasets used together share them, unless the method takes any rate."""
        forms = {self._form[name] for name in ([dataset] if any_rate else block.dataset)}
        rate = block.resample_hz or min(rate for rate, _ in forms)
        if len(forms) == 1 and not block.resample_hz:
            return forms.pop()
        return rate, min(COMMON_BAND * rate, *(limit or COMMON_BAND * own for own, limit in forms))

    def spec(self, part: Part, block: Block, any_rate: bool) -> PartSpec:
        entry = part.entry
        rate, band_limit = self.form(entry.dataset, block, any_rate)
        return PartSpec(
            fetch=self._fetch[entry.dataset, entry.name],
            recording=short_digest(entry),
            start=part.start,
            stop=part.stop,
            file_rate_hz=entry.sample_rate_hz,
            rate_hz=rate,
            band_limit_hz=band_limit,
            rpm=entry.rpm,
            orders=list(entry.orders) if entry.orders else None,
            noise=None if part.noise_db is None else [part.noise_db, block.noise_seed],
        )

    def _add_fetch_jobs(self, entries: Sequence[Entry]) -> None:
        by_speed = len({entry.rpm for entry in entries}) <= MOST_CONDITIONS
        conditions = defaultdict(list)
        for entry in entries:
            conditions[entry.rpm if by_speed else None].append(entry)
        for condition in conditions.values():
            for first in range(0, len(condition), FILES_PER_JOB):
                shard = condition[first : first + FILES_PER_JOB]
                job = self.graph.add(
                    "fetch",
                    {"recordings": [short_digest(entry) for entry in shard]},
                    memory_mb=memory_mb(max(entry.n_samples for entry in shard)),
                    unkeyed={"entries": [asdict(entry) for entry in shard]},
                )
                self._fetch |= {(entry.dataset, entry.name): job for entry in shard}
