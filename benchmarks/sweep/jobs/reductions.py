"""Reducing."""

from collections.abc import Iterator

import pandas as pd
import polars as pl

from benchmarks.harness import digest
from benchmarks.sweep.jobs.job import Job, grouped, walked
from benchmarks.sweep.shapes import Shape

_SQL_NAMES = {"mean": "avg", "std": "stddev", "var": "variance", "min": "min", "max": "max"}
_SQL_NAMES |= {"median": "median", "count": "count"}


def jobs(shape: Shape) -> Iterator[Job]:
    def job(name: str, verb: str, kept: list[str]) -> Job:
        keys, gone = ", ".join(kept), [axis for axis in shape.axes if axis not in kept]
        columns = ", ".join(f'{_SQL_NAMES.get(verb)}("{c}") as "{c}"' for c in shape.numbers)
        has_peers = verb in _SQL_NAMES or verb == "sum"
        ddof = {"ddof": 1} if verb in ("std", "var") else {}
        return Job(
            name,
            lambda h: getattr(h, verb)(by=kept),
            lambda df: getattr(grouped(df, kept), verb)(),
            (lambda t: t.group_by(kept).agg(getattr(pl.col(shape.numbers), verb)()))
            if has_peers
            else None,
            f"select {keys}, {columns} from t group by {keys}" if verb in _SQL_NAMES else None,
            (lambda cube: getattr(cube, verb)(gone, **ddof)) if has_peers else None,
        )

    for verb in (
        "mean",
        "sum",
        "std",
        "var",
        "sem",
        "min",
        "max",
        "count",
        "median",
        "nunique",
        "any",
        "all",
    ):
        yield job(verb, verb, shape.curve)
    yield job("mean by the walked axis", "mean", [shape.walk])
    if len(shape.curve) > 1:
        yield job("mean by the outer axis", "mean", [shape.outer])
    walk, curve = shape.walk, shape.curve

    def weighted(df: pd.DataFrame) -> pd.DataFrame:
        values = df.drop(columns="y")
        sums, weights = (it.mul(df.y, axis=0) for it in (values, values.notna()))
        return grouped(sums, curve).sum() / grouped(weights, curve).sum()

    yield Job("weighted mean", lambda h: h.mean(walk, weights="y"), weighted, answer=len)
    yield Job("mean of everything", lambda h: h.mean(), lambda df: df.mean(), answer=digest())
    yield Job("prod", lambda h: h.prod(walk), lambda df: grouped(df, curve).prod(), answer=len)
    yield Job(
        "size",
        lambda h: h.size(walk),
        lambda df: grouped(df, curve).size(),
        lambda t: t.group_by(curve).len("x"),
    )
    for verb in ("first", "last"):
        yield Job(
            verb,
            lambda h, verb=verb: getattr(h, verb)(walk),
            lambda df, verb=verb: getattr(walked(shape, df), verb)(),
        )
    yield Job(
        "quantile",
        lambda h: h.quantile(0.9, walk),
        lambda df: grouped(df, curve).quantile(0.9),
        lambda t: t.group_by(curve).agg(pl.col(shape.numbers).quantile(0.9, "linear")),
    )
    yield Job(
        "agg mean and std",
        lambda h: h.agg(["mean", "std"], walk),
        lambda df: grouped(df, curve).agg(["mean", "std"]),
        answer=digest(("x", "std")),
    )
    if shape.frame.index.levels[shape.axes.index(walk)].dtype.kind == "M":
        yield Job(
            "resample",
            lambda h: h.resample({walk: "MS"}).mean(),
            lambda df: df.groupby([*curve, pd.Grouper(level=walk, freq="MS")], dropna=False).mean(),
            lambda t: t.group_by(*curve, pl.col(walk).dt.truncate("1mo")).mean(),
        )
