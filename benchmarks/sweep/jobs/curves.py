"""Verbs along an axis."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import digest
from benchmarks.sweep.jobs.job import Job, grouped, per_curve, verbs_of, walked
from benchmarks.sweep.shapes import Shape


def jobs(shape: Shape) -> Iterator[Job]:
    walk = shape.walk
    in_polars: dict[str, Callable[[pl.Expr], pl.Expr]] = {
        "diff": pl.Expr.diff,
        "shift": pl.Expr.shift,
        "cumsum": pl.Expr.cum_sum,
        "cummax": pl.Expr.cum_max,
        "cummin": pl.Expr.cum_min,
        "ffill": pl.Expr.forward_fill,
        "bfill": pl.Expr.backward_fill,
    }
    yield Job(
        "pct_change",
        lambda h: h.pct_change(walk),
        lambda df: walked(shape, df).pct_change(fill_method=None),
    )
    for verb, change in in_polars.items():
        yield Job(
            verb,
            lambda h, verb=verb: getattr(h, verb)(walk),
            lambda df, verb=verb: getattr(walked(shape, df), verb)(),
            per_curve(shape, change),
            xarray=(lambda cube, verb=verb: getattr(cube, verb)(walk))
            if verb in ("diff", "ffill", "bfill")
            else None,
        )
    yield Job(
        "cumprod", lambda h: h.cumprod(walk), lambda df: walked(shape, df).cumprod(), answer=len
    )
    yield Job(
        "normalize",
        lambda h: h.normalize(walk, to="max"),
        lambda df: df / grouped(df, shape.curve).transform("max"),
        per_curve(shape, lambda values: values / values.max()),
        xarray=lambda cube: cube / cube.max(walk),
    )
    # pandas loops over the groups in Python here, which takes minutes for a million of them.
    if shape.curves < 200_000:
        for verb in ("sum", "std", "var", "min", "max", "median"):
            yield Job(
                f"rolling {verb}",
                lambda h, verb=verb: getattr(h.rolling({walk: 3}), verb)(),
                lambda df, verb=verb: getattr(walked(shape, df).rolling(3), verb)(),
                per_curve(shape, lambda it, verb=verb: getattr(it, f"rolling_{verb}")(3)),
            )
        yield Job(
            "rolling count",
            lambda h: h.rolling({walk: 3}).count(),
            lambda df: walked(shape, df).rolling(3).count(),
        )
        yield Job(
            "rolling mean",
            lambda h: h.rolling({walk: 2}).mean(),
            lambda df: walked(shape, df).rolling(2).mean(),
            per_curve(shape, lambda values: values.rolling_mean(2)),
            xarray=lambda cube: cube.rolling({walk: 2}).mean(),
        )

    def slopes(df: pd.DataFrame) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
        """The step to each valid sample of ``x`` from the one before, and both their values."""
        valid = df[["x"]].dropna()
        along = valid.index.get_level_values(walk)
        seconds = (along - along.min()).total_seconds() if along.dtype.kind == "M" else along
        both = valid.assign(along=seconds.to_numpy("float64"))
        before = walked(shape, both).shift()
        return both["along"] - before["along"], both["x"], before["x"]

    def areas(df: pd.DataFrame) -> pd.Series:
        step, after, before = slopes(df)
        return (step * (after + before) / 2).fillna(0)

    if shape.is_unique and shape.curves_are_sorted:
        yield Job(
            "integrate",
            lambda h: h.integrate(walk),
            lambda df: grouped(areas(df), shape.curve).sum(),
            takes="x",
        )
        yield Job(
            "cumulative_integrate",
            lambda h: h.cumulative_integrate(walk),
            lambda df: grouped(areas(df), shape.curve).cumsum(),
            takes="x",
        )
    if shape.is_unique and shape.curves_are_sorted and shape.curves < 10_000:
        yield from _by_numpy(shape)
    for verb, filler in (("idxmax", -np.inf), ("idxmin", np.inf)):
        yield Job(
            verb,
            lambda h, verb=verb: getattr(h, verb)(walk),
            lambda df, verb=verb, filler=filler: getattr(
                grouped(df.x.fillna(filler), shape.curve), verb
            )(),
            takes="x",
            answer=len,
        )
    yield Job(
        "first_true",
        lambda h: verbs_of(h.gt(100)).first_true(walk),
        lambda df: grouped((df.x > 100).fillna(False), shape.curve).idxmax(),
        takes="x",
        answer=len,
    )


def _seconds(labels: pd.Index) -> np.ndarray:
    if labels.dtype.kind == "M":
        labels = (labels - pd.Timestamp("2000-01-01")).total_seconds()
    return labels.to_numpy("float64")


def _by_numpy(shape: Shape) -> Iterator[Job]:
    """pandas has no such verbs, so its users call NumPy on each curve."""
    walk, points = shape.walk, pd.Index(shape.labels(shape.walk, 0.2, 0.4, 0.6)).unique()

    def each_curve(work: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Callable[[Any], Any]:
        def call(df: pd.DataFrame) -> np.ndarray:
            valid = df.x.dropna()
            along, x = _seconds(valid.index.get_level_values(walk)), valid.to_numpy("float64")
            curves = grouped(valid, shape.curve).indices.values()
            return np.concatenate([work(along[rows], x[rows]) for rows in curves])

        return call

    yield Job(
        "differentiate",
        lambda h: h.differentiate(walk),
        each_curve(lambda along, x: np.gradient(x, along) if len(x) > 1 else x[:0]),
        takes="x",
        answer=lambda result: digest()(result)[0],
    )
    at = _seconds(points)
    yield Job(
        "interp",
        lambda h: h.interp({walk: points}),
        each_curve(lambda along, x: np.interp(at, along, x, np.nan, np.nan)),
        takes="x",
    )
