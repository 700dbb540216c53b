"""The statements that lead the report. A difference is claimed only where its interval excludes zero."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from scipy.special import bdtrc

from wicnn.experiment.statistics import paired_interval
from wicnn.reporting.report.contests import Contest, contests, distinct_contests, equal_length, ingredients
from wicnn.reporting.report.page import Finding
from wicnn.reporting.report.results import Evaluation, Interval, Novelty, Row, Task
from wicnn.reporting.report.wording import NOVELTY, count, duration, listing, percent, points

BY_LUCK = 0.001  # small, since every row of the sham is tested


def main_findings(tasks: Sequence[Task]) -> list[Finding]:
    real = [task for task in tasks if not task.is_sham]
    return [
        *_largest_drop(real),
        *_ingredients(real),
        *(_sham(task) for task in tasks if task.is_sham),
        *_giveaways(real),
        *_limits(real),
    ]


def leaders(tasks: Sequence[Task]) -> list[Finding]:
    found = [_leader(contest, contest.setting) for contest in distinct_contests(tasks)]
    for task in tasks:
        if task.sweeps_noise and (rows := equal_length(task)):
            found += [_leader(c, f"{c.setting}, at equal length") for c in contests(task, rows)]
    return found


def interval_text(interval: Interval) -> str:
    """The 95% interval and what it covers."""
    unit = f"runs ({interval.covers})" if " and " in interval.covers else interval.covers
    return f"{points(interval.low)} to {points(interval.high)} over {interval.n} {unit}"


def difference_text(task: Task, row: Row, against: Row, evaluations: list[Evaluation]) -> str:
    """What the paired intervals say of `row` minus `against`."""
    found = [interval for e in evaluations for interval in task.intervals(row, against, e)]
    if not found:
        return "there is no paired interval, so no difference is claimed"
    if len(evaluations) == 1:
        words = {1: "higher", 0: "no clear difference", -1: "lower"}
        return "; ".join(f"{words[i.sign]} ({interval_text(i)})" for i in found)
    signs: dict[str, Counter[int]] = defaultdict(Counter)
    for interval in found:
        signs[interval.covers][interval.sign] += 1
    return "; ".join(
        f"over {covers}, higher in {tally[1]} and lower in {tally[-1]} of {count(tally.total(), 'evaluation')}"
        for covers, tally in signs.items()
    )


def _leader(contest: Contest, topic: str) -> Finding:
    task, (best, *rest) = contest.task, contest.ranking
    text = (
        f"{best.method} scores {percent(best.mean(contest.decisive))}% {task.metric_name} on "
        f"{NOVELTY[contest.novelty][1]}, from {duration(best.seconds)} of signal"
    )
    if contest.validation and contest.others:
        text += f" (validation: {percent(best.mean(contest.validation))}%)"
    if rest:
        text += (
            f". Against the next of {count(len(contest.rows), 'method')}, {rest[0].method} "
            f"({percent(rest[0].mean(contest.decisive))}%, {duration(rest[0].seconds)}): "
            f"{difference_text(task, best, rest[0], contest.decisive)}"
        )
    return Finding(topic, " ".join([f"{text}.", *task.rows[0].plan["notes"].values()]), task.experiment)


def _largest_drop(tasks: Sequence[Task]) -> Iterator[Finding]:
    """From the training recordings to others, in the first task that has both: real data before simulated."""
    for task in sorted(tasks, key=lambda task: task.simulated):
        rows = [
            row for row in task.rows if all(row.at(None)) and row.at(None)[0][0].novelty <= Novelty.WINDOWS
        ]
        if not rows:
            continue
        rows.sort(key=lambda row: row.mean(row.at(None)[1]) - row.mean(row.at(None)[0]))
        topic, sentences = "Validation beside other recordings", []
        for row in dict.fromkeys([rows[0], rows[-1]]):
            validation, others = row.at(None)
            by_run = row.runs.pivot_table(row.metric, ["split", "seed"], "evaluation")
            changes = (by_run[[e.name for e in others]].mean(axis=1) - by_run[validation[0].name]).dropna()
            verdict = "one run, so no interval"
            if len(changes) > 1:
                varied = [f"{unit}s" for unit in ("split", "seed") if len(changes.index.unique(unit)) > 1]
                change = Interval(" and ".join(varied), len(changes), *paired_interval(changes.to_numpy()))
                word = {1: "a rise", 0: "no clear change", -1: "a fall"}[change.sign]
                verdict = f"{word}: {interval_text(change)}"
                if change.sign < 0:
                    topic = "Validation overstates the score on other recordings"
            sentences.append(
                f"{row.label} scores {percent(row.mean(validation))}% on its training recordings' held-out "
                f"windows and {percent(row.mean(others))}% on other recordings ({verdict})."
            )
        text = f"On {task.source}, " + " At the other extreme, ".join(sentences)
        yield Finding(topic, text, task.experiment)
        return


def _ingredients(tasks: Sequence[Task]) -> Iterator[Finding]:
    """Each part of the method where it is first tested alone: real data before simulated."""
    told = set()
    for task in sorted(tasks, key=lambda task: task.simulated):
        for name, row, against in ingredients(task):
            if name in told:
                continue
            told.add(name)
            sentences = [f"{row.label} against {against.label}, on {task.source}."]
            for side in filter(None, row.at(row.evaluations[0].noise_db)):
                sentences.append(
                    f"On {NOVELTY[min(e.novelty for e in side)][1]}, {percent(row.mean(side))}% against "
                    f"{percent(against.mean(side))}%: {difference_text(task, row, against, side)}."
                )
            yield Finding(f"{name}: does it help?", " ".join(sentences), task.experiment)


def _sham(task: Task) -> Finding:
    def beats_chance(row: Row) -> bool:
        windows, chance = int(row.audit.evaluation_windows.iloc[0]), row.audit.chance.iloc[0]
        return bdtrc(round(row.mean(row.evaluations[:1]) * windows) - 1, windows, chance) < BY_LUCK

    def scores(row: Row) -> str:
        other = row.evaluations[1:]
        beside = f" ({percent(row.mean(other))}% on other noise recordings)" if other else ""
        return f"{row.label} scores {percent(row.mean(row.evaluations[:1]))}%{beside}"

    first = task.rows[0]
    text = (
        f"The sham takes simulated white-noise recordings as {count(len(first.classes), 'class')}, so there is "
        f"nothing to learn and chance is {percent(first.audit.chance.iloc[0])}%. In validation, "
    )
    leaking = [row for row in task.rows if beats_chance(row)]
    if leaking:
        text += f"{listing(map(scores, leaking))}: more than guessing gives (binomial p < {BY_LUCK:g}). "
    if rest := [row for row in task.rows if row not in leaking]:
        highest = max(rest, key=lambda row: row.mean(row.evaluations[:1]))
        text += f"{'No other' if leaking else 'no'} row clearly beats guessing; at most, {scores(highest)}."
    topic = "The sham exposes leakage" if leaking else "The sham shows no leakage"
    return Finding(topic, text.strip(), task.experiment)


def _giveaways(tasks: Sequence[Task]) -> Iterator[Finding]:
    if not tasks:
        return
    candidates = [task for task in tasks if not task.simulated] or tasks
    sentences = []
    for column, seen in (
        (
            "tuning_giveaway_accuracy",
            "only the window length and enhancer settings, which do reach the networks,",
        ),
        ("giveaway_accuracy", "raw amplitude and sample rate too, which the networks never see,"),
    ):
        means = [
            (audit, name, row, task)
            for task in candidates
            for row in task.rows
            for name, audit in row.audit.groupby("evaluation")[[column, "chance"]].mean().iterrows()
        ]
        audit, name, row, task = max(means, key=lambda found: found[0][column] - found[0]["chance"])
        sentences.append(
            f"A decision tree that sees {seen} scores up to {percent(audit[column])}% where chance is "
            f"{percent(audit['chance'])}% ({task.experiment}, {task.source}, {row.label}, {name})."
        )
    yield Finding("What giveaways alone achieve", " ".join(sentences))


def _limits(tasks: Sequence[Task]) -> Iterator[Finding]:
    if not tasks:
        return
    real = [task for task in tasks if not task.simulated]
    novelty, task = max(
        ((e.novelty, task) for task in real or tasks for row in task.rows for e in row.evaluations),
        key=lambda found: found[0],
    )
    _, data, limit = NOVELTY[novelty]
    opening = (
        "The strictest score on real data" if real else "All data here are simulated. The strictest score"
    )
    yield Finding("What this study does not show", f"{opening} is on {data}. {limit}", task.experiment)
