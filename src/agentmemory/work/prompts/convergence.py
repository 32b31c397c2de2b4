"""Whether the last rounds of tuning a prompt agree well enough to stop."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from agentmemory.store.record import Model
from agentmemory.work.prompts.records import PromptRound


@dataclass(frozen=True, slots=True)
class _Metric:
    field: str
    label: str
    limit: float
    # The range is a percentage of the mean, not a number of points.
    relative: bool


_METRICS = {
    "accuracy": _Metric("accuracy", "accuracy", 3, relative=False),
    "toolUses": _Metric("tool_uses", "tool uses", 10, relative=True),
    "durationMs": _Metric("duration_ms", "duration", 15, relative=True),
}


class Spread(Model):
    # One for each round: the mean over its scenarios.
    values: list[float]
    range: float
    limit: float
    unit: str


class Shortfall(Model):
    reason: str
    message: str


class Verdict(Model):
    converged: bool
    reason: str
    message: str
    window: int
    iterations_checked: list[int]
    # Every test that was not met. `reason` is the first.
    shortfalls: list[Shortfall]
    metrics: dict[str, Spread]


def judge(rounds: Sequence[PromptRound], window: int) -> Verdict:
    """Judge the last `window` of these rounds, which are in order."""
    rounds = rounds[-window:]
    shortfalls: list[Shortfall] = []
    spreads: dict[str, Spread] = {}

    def fall_short(reason: str, message: str) -> None:
        shortfalls.append(Shortfall(reason=reason, message=message))

    if len(rounds) < window:
        fall_short("too_few_rounds", f"Only {len(rounds)} of {window} rounds are recorded.")
    for each in rounds:
        if names := each.not_passed():
            fall_short(
                "scenario_failed", f"Round {each.iteration} did not pass {', '.join(names)}."
            )
    for each in rounds:
        if points := [point for result in each.results for point in result.unclear_points]:
            fall_short(
                "unclear_points", f"Round {each.iteration} left unclear: {'; '.join(points)}"
            )
    for name, metric in _METRICS.items() if len(rounds) == window else ():
        if (spread := _spread(rounds, metric)) is None:
            fall_short("missing_metric", f"Not every result has {name}. Measure it in each round.")
            continue
        spreads[name] = spread
        if spread.range > spread.limit:
            fall_short(
                f"{metric.field.removesuffix('_ms')}_unstable",
                f"The range of {metric.label} is {spread.range:.4g} {spread.unit}; "
                f"the limit is {spread.limit:g}.",
            )
    settled = Shortfall(
        reason="converged",
        message=f"The last {window} rounds all passed, left nothing unclear, and agree.",
    )
    first = shortfalls[0] if shortfalls else settled
    return Verdict(
        converged=not shortfalls,
        reason=first.reason,
        message=first.message,
        window=window,
        iterations_checked=[each.iteration for each in rounds],
        shortfalls=shortfalls,
        metrics=spreads,
    )


def _spread(rounds: Sequence[PromptRound], metric: _Metric) -> Spread | None:
    measured = [[getattr(result, metric.field) for result in each.results] for each in rounds]
    if any(not values or None in values for values in measured):
        return None
    means = [fmean(values) for values in measured]
    width = max(means) - min(means)
    if metric.relative and width:
        width = 100 * width / fmean(means)
    return Spread(
        values=[round(mean, 2) for mean in means],
        # Rounded, so that a range exactly at the limit is not lost to floating point.
        range=round(width, 6),
        limit=metric.limit,
        unit="percent of the mean" if metric.relative else "points",
    )
