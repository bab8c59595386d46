"""Timing one job on each side, and checking that the answers agree."""

import statistics
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

Call = Callable[[], Any]

_OURS = "pd_hyper"
_TURNS, _SECONDS_PER_TURN, _MOST_CALLS_PER_TURN = 5, 0.08, 60
# A side that takes this many times the best one's time sits out its later turns.
_FAR_BEHIND = 5
_SLOW_SECONDS = 0.3


def digest(column: Any = None) -> Callable[[Any], Any]:
    """Boil any tool's result down to the count, sum and sum of squares of one column's values."""

    def of(result: Any) -> tuple[float, float, float]:
        if not isinstance(result, pd.DataFrame | pd.Series) and hasattr(result, "explain"):
            result = result.to_pandas()
        if column is not None and getattr(result, "ndim", 2) != 1 and not _is_array(result):
            result = result[column]
        if isinstance(result, pd.Series | pd.DataFrame):
            result = result.astype("float64")
        values = np.asarray(result, dtype="float64").ravel()
        values = values[~np.isnan(values)]
        return len(values), values.sum(), np.square(values).sum()

    return of


def _is_array(result: Any) -> bool:
    return isinstance(result, np.ndarray) or type(result).__name__ == "DataArray"


@dataclass(frozen=True)
class Race:
    """One job. ``answer`` turns any side's result into numbers that must agree, off the clock."""

    job: str
    ours: Call
    peers: Mapping[str, Call]
    answer: Callable[[Any], Any]
    # The ratio aimed for: against the fastest peer, or against each of those named.
    target: float | Mapping[str, float] | None = None
    # Run before every call of every side, off the clock: to clear a folder, or make a new frame.
    reset: Call | None = None
    tolerance: float = 1e-7


@dataclass(frozen=True)
class Size:
    """The bytes that each side's files take. ``target`` is a share of the smallest peer's."""

    job: str
    ours: Callable[[], int]
    peers: Mapping[str, Callable[[], int]]
    target: float


@dataclass(frozen=True)
class Timing:
    first: float
    median: float


@dataclass(frozen=True)
class Outcome:
    race: Race
    ours: Timing
    peers: dict[str, Timing]

    @property
    def fastest(self) -> str:
        return min(self.peers, key=lambda name: self.peers[name].median)

    def ratio(self, peer: str | None = None) -> float:
        return self.peers[peer or self.fastest].median / self.ours.median

    @property
    def targets(self) -> Mapping[str, float]:
        target = self.race.target
        return target if isinstance(target, Mapping) else {self.fastest: target} if target else {}

    @property
    def met(self) -> bool:
        return all(self.ratio(peer) >= ratio for peer, ratio in self.targets.items())


def run(race: Race) -> Outcome:
    found = measure({_OURS: race.ours, **race.peers}, race.answer, race.reset)
    ours, expected = found.pop(_OURS)
    for name, (_, answer) in found.items():
        if not np.allclose(answer, expected, rtol=race.tolerance, atol=1e-6):
            raise AssertionError(f"{race.job}: pd_hyper gave {expected}, but {name} gave {answer}")
    return Outcome(race, ours, {name: timing for name, (timing, _) in found.items()})


def measure(
    calls: Mapping[str, Call],
    answer_of: Callable[[Any], Any],
    reset: Call | None = None,
    seconds: float = _SECONDS_PER_TURN,
    turns: int = _TURNS,
    cold: Collection[str] = (),
) -> dict[str, tuple[Timing, Any]]:
    """For each side, the first call and the median of the later ones, and the answer.

    The sides take turns, so that all meet the same load on the machine. A ``cold`` side keeps
    nothing from call to call, so one slow call of it is enough.
    """

    def once(call: Call) -> tuple[float, Any]:
        if reset is not None:
            reset()
        start = time.perf_counter()
        result = call()
        return time.perf_counter() - start, result

    def first_call(call: Call) -> tuple[float, Any]:
        first, result = once(call)
        return first, answer_of(result)

    firsts = {name: first_call(call) for name, call in calls.items()}
    best = min(first for first, _ in firsts.values())
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _, (name, call) in product(range(turns), calls.items()):
        if name in cold and firsts[name][0] > _SLOW_SECONDS:
            times[name] = [firsts[name][0]]
            continue
        if times[name] and min(times[name]) > max(_FAR_BEHIND * best, seconds):
            continue
        deadline = time.perf_counter() + seconds
        for _ in range(_MOST_CALLS_PER_TURN):
            times[name].append(once(call)[0])
            if time.perf_counter() > deadline:
                break
        best = min(best, *times[name])
    return {
        name: (Timing(first, statistics.median(times[name])), answer)
        for name, (first, answer) in firsts.items()
    }
