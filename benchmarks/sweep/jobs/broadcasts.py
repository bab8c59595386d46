"""Combining two frames by axis name."""

from collections.abc import Iterator

import pandas as pd
import polars as pl

from benchmarks.harness import digest
from benchmarks.sweep.jobs.job import Job, grouped
from benchmarks.sweep.shapes import Shape

_OPERATORS = ["add", "radd", "rsub", "mul", "rmul", "div", "truediv", "rdiv", "floordiv", "mod"]
_OPERATORS += ["pow", "eq", "ne", "lt", "le", "gt", "ge"]


def jobs(shape: Shape) -> Iterator[Job]:
    means = grouped(shape.frame[shape.numbers], shape.curve).mean()
    table = pl.from_pandas(means.reset_index()).lazy()

    def aligned(df: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
        if len(shape.curve) == 1 and not other.index.hasnans:
            return other.reindex(df.index, level=shape.outer)
        return other.reindex(df.index.droplevel(shape.walk)).set_axis(df.index)

    def joined(t: pl.LazyFrame) -> pl.LazyFrame:
        return t.join(table, on=shape.curve, how="left", nulls_equal=True)

    yield Job(
        "sub a mean",
        lambda h: h.sub(means),
        lambda df: df - aligned(df, means),
        lambda t: joined(t).select(
            *shape.axes, *(pl.col(c) - pl.col(f"{c}_right") for c in shape.numbers)
        ),
    )
    for verb in _OPERATORS:
        yield Job(
            f"{verb} a mean",
            lambda h, verb=verb: getattr(h, verb)(means),
            lambda df, verb=verb: getattr(df, verb)(aligned(df, means)),
            answer=lambda result: digest("x")(result.x.astype(float).clip(-1e100, 1e100)),
        )
    yield Job(
        "assign a mean",
        lambda h: h.assign(z=means.x),
        lambda df: df.assign(z=aligned(df, means[["x"]]).x.array),
        answer=digest("z"),
    )
    yield Job(
        "fillna with a mean",
        lambda h: h.fillna(means.x),
        lambda df: df.x.mask(df.x.isna(), aligned(df, means[["x"]]).x),
        takes="x",
        on_accessor=False,
    )
    if shape.is_unique:
        half = shape.frame.x.iloc[::2]
        yield Job("add half the rows", lambda h: h.add(half), lambda df: df.x + half, takes="x")
    other = shape.frame[shape.numbers]
    yield Job("add the same rows", lambda h: h.add(other), lambda df: df + other)
    extra = means[["x"]].rename(columns={"x": "x_right"})
    yield Job(
        "join",
        lambda h: h.join(extra),
        lambda df: df.assign(x_right=aligned(df, extra).x_right.array),
        lambda t: joined(t).select(*shape.axes, *shape.numbers, "x_right"),
        answer=digest("x_right"),
    )
