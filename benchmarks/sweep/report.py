"""The tables that a sweep prints."""

import numpy as np
import pandas as pd

_RACE = ["shape", "family", "job", "interface"]


def report(results: pd.DataFrame, worst: int) -> None:
    if "x_fastest" in results:
        _ratios(results.dropna(subset="x_fastest"), worst)
    if "peak_mb" in results and results["scale"].nunique() > 1:
        _growth(results, worst)


def _geometric_mean(ratios: pd.Series) -> float:
    return float(np.exp(np.log(ratios).mean()))


def _show(title: str, table: pd.DataFrame, **options: bool) -> None:
    print(f"\n{title}\n\n{table.to_markdown(**options)}")


def _ratios(results: pd.DataFrame, worst: int) -> None:
    for rows in ("family", "shape"):
        for ratio, peer in (("x_pandas", "pandas"), ("x_fastest", "the fastest peer")):
            table = results.pivot_table(ratio, rows, "interface", _geometric_mean, sort=False)
            _show(f"Geometric mean of the speed against {peer}, by {rows}", table.round(1))
    slowest = results.nsmallest(worst, "x_fastest").round(2)
    _show(f"The worst {worst} of {len(results)} races", slowest, index=False)


def _growth(results: pd.DataFrame, worst: int) -> None:
    low, high = results["scale"].min(), results["scale"].max()
    small, large = (results[results["scale"] == it].set_index(_RACE) for it in (low, high))
    table = large[["rows", "ms", "system_ms", "peak_mb"]].assign(x_time=large["ms"] / small["ms"])
    table = table.reset_index()
    by_shape = table.pivot_table("x_time", "shape", "interface", _geometric_mean, sort=False)
    _show(f"Geometric mean of the time at {high / low:g} times the size", by_shape.round(1))
    for column, title in (("x_time", "The steepest growth"), ("peak_mb", "The most memory")):
        _show(title, table.nlargest(worst, column).round(1), index=False)
