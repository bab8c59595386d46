"""One race on one shape, and how it is measured."""

import gc
import os
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from benchmarks.harness import Call, measure

_SECONDS_PER_TURN, _QUICK_SECONDS = 0.008, 0.1
_STATUS = Path("/proc/self/status")


class Heat(NamedTuple):
    """``ours`` makes the call for an interface, and ``peers`` those of the other tools."""

    family: str
    job: str
    interfaces: tuple[str, ...]
    ours: Callable[[str], Call]
    peers: Callable[[], dict[str, Call]]
    answer: Callable[[Any], Any]
    # Run before every call, off the clock.
    reset: Call | None = None
    # Whether a peer may keep something from its first call, as pandas keeps hash tables.
    warms_up: bool = False
    turns: int = 3

    def race(self, ours: dict[str, Call], peers: dict[str, Call]) -> Iterator[dict[str, Any]]:
        cold = () if self.warms_up else peers
        with warnings.catch_warnings(action="ignore"):
            found = measure(
                ours | peers, self.answer, self.reset, _SECONDS_PER_TURN, self.turns, cold
            )
        for interface, peer in product(ours, peers):
            answer, expected = found[interface][1], found[peer][1]
            if not np.allclose(answer, expected, rtol=1e-5, atol=1e-4):
                raise AssertionError(f"{interface} gave {answer}, but {peer} gave {expected}")
        times = {name: 1000 * timing.median for name, (timing, _) in found.items()}
        fastest = min(peers, key=times.get)
        for interface in ours:
            yield {
                "interface": interface,
                "ms": times[interface],
                "x_pandas": times.get("pandas", np.nan) / times[interface],
                "fastest": fastest,
                "x_fastest": times[fastest] / times[interface],
            }

    def alone(self, ours: dict[str, Call], warm_up: bool) -> Iterator[dict[str, Any]]:
        """The cost of one call: the quicker of two, unless it is long and nothing needs warming."""
        for interface, call in ours.items():
            pa.default_memory_pool().release_unused()  # pages that it holds would hide a peak
            cost = self._cost(call)
            if warm_up or self.warms_up or cost["ms"] < 1000 * _QUICK_SECONDS:
                again = self._cost(call) | {"peak_mb": cost["peak_mb"]}
                cost = min(cost, again, key=lambda each: each["ms"])
            yield {"interface": interface, **cost}

    def _cost(self, call: Call) -> dict[str, float]:
        """Only Linux can tell how far resident memory rose. A command's own process is not seen."""
        if self.reset is not None:
            self.reset()
        gc.freeze()  # or a search of all the tools' objects for garbage would land on some call
        _STATUS.with_name("clear_refs").write_text("5")
        resident, system, start = _megabytes("VmRSS"), os.times().system, perf_counter()
        call()
        gc.unfreeze()
        return {
            "ms": 1000 * (perf_counter() - start),
            "system_ms": 1000 * (os.times().system - system),
            "peak_mb": _megabytes("VmHWM") - resident,
        }


def _megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+)", _STATUS.read_text())[1]) / 1000
