"""The shapes. All are simulated but the last three, which need the real data sets."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

REAL_DATA = Path(os.environ.get("PD_HYPER_DATA", Path(__file__).parents[3] / "shared" / "data"))
MILLION = 1_000_000


@dataclass
class Shape:
    """A frame with a numeric column ``x``, and the axis that its curves run along."""

    frame: pd.DataFrame
    walk: str
    partition_by: list[str] | None = None

    @property
    def axes(self) -> list[str]:
        return list(self.frame.index.names)

    @property
    def curve(self) -> list[str]:
        return [axis for axis in self.axes if axis != self.walk]

    @property
    def outer(self) -> str:
        return self.curve[0]

    @cached_property
    def numbers(self) -> list[str]:
        return list(self.frame.select_dtypes("number").columns)

    @cached_property
    def is_unique(self) -> bool:
        return not self.frame.index.duplicated().any()

    @cached_property
    def curves_are_sorted(self) -> bool:
        return self.frame.index.is_monotonic_increasing

    @cached_property
    def cells(self) -> float:
        return float(np.prod([float(len(level)) for level in self.frame.index.levels]))

    @cached_property
    def is_full_grid(self) -> bool:
        """And of a few plain floats, which makes it a fair race for xarray."""
        is_plain = (self.frame.dtypes == "float64").all() and self.frame.shape[1] < 100
        return is_plain and self.cells == len(self.frame)

    @cached_property
    def has_missing_labels(self) -> bool:
        return any(codes.min() < 0 for codes in self.frame.index.codes)

    @cached_property
    def curves(self) -> int:
        return self.frame.groupby(level=self.curve, dropna=False).ngroups

    def labels(self, axis: str, *shares: float) -> list[Any]:
        """The labels at these shares of the way along ``axis``."""
        level = self.frame.index.levels[self.axes.index(axis)].sort_values()
        return level[[int(share * len(level)) for share in shares]].tolist()


def _filled(index: pd.MultiIndex) -> pd.DataFrame:
    random = np.random.default_rng(0)
    x = random.normal(100, 10, len(index))
    x[random.random(len(index)) < 0.01] = np.nan
    return pd.DataFrame({"x": x, "y": random.normal(0, 1, len(index)).round(3)}, index)


def _grid(**levels: Any) -> pd.MultiIndex:
    return pd.MultiIndex.from_product(list(levels.values()), names=list(levels))


def _rows(**levels: Any) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays(list(levels.values()), names=list(levels))


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:05}" for number in range(count)]


def small(scale: int) -> Shape:
    return Shape(_filled(_grid(site=list("abcd"), run=range(5), step=range(50 * scale))), "step")


def panel(scale: int) -> Shape:
    days = pd.date_range("2000-01-01", periods=250 * scale)
    return Shape(_filled(_grid(firm=_names("F", 4000), day=days)), "day")


def panel_by_day(scale: int) -> Shape:
    days = pd.date_range("2000-01-01", periods=250 * scale)
    return Shape(_filled(_grid(day=days, firm=_names("F", 4000))), "day")


def tiny_groups(scale: int) -> Shape:
    lengths = np.random.default_rng(0).integers(2, 4, MILLION * scale)
    line = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
    return Shape(_filled(_rows(basket=np.arange(len(lengths)).repeat(lengths), line=line)), "line")


def shuffled_events(scale: int) -> Shape:
    random, rows = np.random.default_rng(0), MILLION * scale
    levels = [_names("S", 300), range(12), range(200 * scale)]
    codes = [
        random.integers(low, len(level), rows)
        for low, level in zip((-1, 0, 0), levels, strict=True)
    ]
    return Shape(_filled(pd.MultiIndex(levels, codes, names=["site", "kind", "day"])), "day")


def timestamps(scale: int) -> Shape:
    random, rows = np.random.default_rng(0), MILLION * scale
    ticks = random.integers(1, 10**6, rows).cumsum().reshape(-1, 200).T.ravel()
    time = pd.to_datetime(ticks, unit="us", origin="2024-01-01")
    return Shape(_filled(_rows(sensor=np.arange(200).repeat(rows // 200), time=time)), "time")


def wide(scale: int) -> Shape:
    index = _grid(batch=range(20), step=range(100 * scale))
    values = np.random.default_rng(0).normal(100, 10, (len(index), 2000))
    return Shape(pd.DataFrame(values, index, ["x", "y", *_names("c", 1998)]), "step")


def mixed_dtypes(scale: int) -> Shape:
    frame = _filled(_grid(site=_names("S", 20), run=range(100 * scale), step=range(500)))
    words = np.random.default_rng(1).integers(0, 500, len(frame))
    frame = frame.astype({"x": "Float64", "y": "float32"}).assign(
        count=pd.arrays.IntegerArray(words, words == 0),
        note=pd.Index(_names("note ", 500)).take(words).array,
        state=pd.Categorical.from_codes(words % 3, ["rest", "charge", "drain"]),
    )
    return Shape(frame, "step")


def eight_axes(scale: int) -> Shape:
    index = _grid(**{f"p{i}": range(5) for i in range(7)}, step=range(13 * scale))
    return Shape(_filled(index), "step")


def partitions(scale: int) -> Shape:
    return Shape(_filled(_grid(unit=range(2000), step=range(500 * scale))), "step", ["unit"])


def real_battery(scale: int) -> Shape:
    flat = pd.read_parquet(REAL_DATA / "battery_nasa" / "samples.parquet")
    return _real(
        flat, ["cell", "temp", "rate", "cycle", "sample_time"], "voltage", "current", scale
    )


def real_weather(scale: int) -> Shape:
    flat = pd.read_csv(REAL_DATA / "nyc_weather" / "weather.csv", parse_dates=["time_hour"])
    flat["time_hour"] = flat["time_hour"].dt.tz_localize(None)
    return _real(flat, ["origin", "time_hour"], "temp", "humid", scale)


def real_strikes(scale: int) -> Shape:
    flat = pd.read_csv(REAL_DATA / "birdstrikes" / "birdstrikes.csv", parse_dates=["Flight Date"])
    flat = flat.rename(
        columns={"Origin State": "state", "Wildlife Size": "size_class", "Flight Date": "day"}
    )
    return _real(flat, ["state", "size_class", "day"], "Speed IAS in knots", "Cost Total $", scale)


def _real(flat: pd.DataFrame, axes: list[str], x: str, y: str, scale: int) -> Shape:
    """A larger scale repeats the data under new labels of the first axis."""
    copies = [flat.assign(**{axes[0]: flat[axes[0]] + f"/{copy}"}) for copy in range(scale)]
    frame = pd.concat(copies).set_index(axes)[[x, y]].set_axis(["x", "y"], axis=1)
    return Shape(frame.astype("float64"), axes[-1])


_SIMULATED = [
    small,
    panel,
    panel_by_day,
    tiny_groups,
    shuffled_events,
    timestamps,
    wide,
    mixed_dtypes,
    eight_axes,
    partitions,
]
_REAL = [real_battery, real_weather, real_strikes] if REAL_DATA.is_dir() else []
SHAPES: dict[str, Callable[[int], Shape]] = {make.__name__: make for make in _SIMULATED + _REAL}
