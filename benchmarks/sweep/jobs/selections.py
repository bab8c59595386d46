"""Selecting."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import pd_hyper as ph
from benchmarks.sweep.jobs.job import Job, grouped, walked
from benchmarks.sweep.shapes import Shape


def _literal(label: Any) -> str:
    return f"'{label}'" if isinstance(label, str | pd.Timestamp) else str(label)


def jobs(shape: Shape) -> Iterator[Job]:
    walk, outer = shape.walk, shape.outer
    for axis, role in ((outer, "outer"), (walk, "inner")):
        (label,) = shape.labels(axis, 0.5)
        yield Job(
            f"sel one {role} label",
            lambda h, axis=axis, label=label: h.sel({axis: label}),
            lambda df, axis=axis, label=label: df.xs(label, level=axis),
            lambda t, axis=axis, label=label: t.filter(pl.col(axis) == label),
            f"select * from t where {axis} = {_literal(label)}",
            lambda cube, axis=axis, label=label: cube.sel({axis: label}),
            takes="everything",
        )
    some, (low, high) = (
        sorted(set(shape.labels(outer, 0.1, 0.4, 0.8))),
        shape.labels(walk, 0.2, 0.5),
    )

    def masked(df: pd.DataFrame) -> pd.DataFrame:
        if shape.curves_are_sorted:
            wanted = {outer: some, walk: slice(low, high)}
            return df.loc[tuple(wanted.get(axis, slice(None)) for axis in shape.axes), :]
        along = df.index.get_level_values(walk)
        return df[df.index.isin(some, level=outer) & (along >= low) & (along <= high)]

    yield Job(
        "sel list and range",
        lambda h: h.sel({outer: some, walk: slice(low, high)}),
        masked,
        lambda t: t.filter(pl.col(outer).is_in(some), pl.col(walk).is_between(low, high)),
        f"select * from t where {outer} in ({', '.join(map(_literal, some))}) "
        f"and {walk} between {_literal(low)} and {_literal(high)}",
        lambda cube: cube.sel({outer: some, walk: slice(low, high)}),
        takes="everything",
    )
    if shape.is_unique and shape.curves_are_sorted:

        def nearest(df: pd.DataFrame) -> pd.DataFrame:
            gaps = pd.Series(abs(df.index.get_level_values(walk) - high))
            codes = [df.index.codes[shape.axes.index(axis)] for axis in shape.curve]
            return df.iloc[gaps.groupby(codes).idxmin()]

        yield Job("sel near", lambda h: h.sel({walk: ph.near(high)}), nearest, takes="everything")
    yield Job(
        "sel exclude",
        lambda h: h.sel({outer: ph.exclude(some)}),
        lambda df: df[~df.index.isin(some, level=outer)],
        takes="everything",
    )
    if isinstance(some[0], str):
        pattern = f"*{some[0][-1]}"
        yield Job(
            "sel like",
            lambda h: h.sel({outer: ph.like(pattern)}),
            lambda df: df[df.index.get_level_values(outer).str.endswith(pattern[1:], na=False)],
            lambda t: t.filter(pl.col(outer).str.ends_with(pattern[1:])),
            takes="everything",
        )
    (first,) = shape.labels(outer, 0)
    yield Job(
        "isel",
        lambda h: h.isel({outer: 0}),
        lambda df: df.xs(first, level=outer),
        lambda t: t.filter(pl.col(outer) == first),
        takes="everything",
    )
    if shape.is_unique:
        key = shape.frame.index[int(shape.frame.x.notna().to_numpy()[::-1].argmax()) * -1 - 1]
        labels = dict(zip(shape.axes, key, strict=True))
        yield Job(
            "at",
            lambda h: h.at(labels),
            lambda df: df.loc[key],
            lambda t: t.filter(**labels),
            answer=lambda row: float(np.asarray(row["x"]).ravel()[0]),
        )
    for verb in ("head", "tail"):
        yield Job(
            verb,
            lambda h, verb=verb: getattr(h, verb)({walk: 2}),
            lambda df, verb=verb: getattr(walked(shape, df), verb)(2),
            lambda t, verb=verb: getattr(
                (t if shape.curves_are_sorted else t.sort(walk, maintain_order=True)).group_by(
                    shape.curve
                ),
                verb,
            )(2),
            takes="everything",
        )
    floor = float(shape.frame.x.quantile(0.9))
    yield Job(
        "query",
        lambda h: h.query(f"x > {floor}"),
        lambda df: df[df.x > floor],
        lambda t: t.filter(pl.col("x") > floor),
        f"select * from t where x > {floor}",
        takes="everything",
    )
    means = grouped(shape.frame.x, [outer]).mean()
    mask = (means > means.median()).loc[means.index.notna()]
    chosen = mask.index[mask.to_numpy(bool)]
    listed = pl.Series(chosen.to_numpy()).implode()
    yield Job(
        "filter",
        lambda h: h.filter(mask),
        lambda df: df[df.index.isin(chosen, level=outer)],
        lambda t: t.filter(pl.col(outer).is_in(listed)),
        takes="everything",
    )
