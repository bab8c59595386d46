"""Reshaping and converting."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

import pd_hyper as ph
from benchmarks.harness import digest
from benchmarks.sweep.jobs.job import Job, grouped, verbs_of
from benchmarks.sweep.shapes import Shape

# Verbs that make the whole grid are raced only where it is at most this many times the rows.
_SPARSEST_GRID = 4


def jobs(shape: Shape) -> Iterator[Job]:
    walk, outer, backwards = shape.walk, shape.outer, shape.axes[::-1]
    yield Job(
        "rename", lambda h: h.rename({walk: "w"}), lambda df: df.rename_axis(index={walk: "w"})
    )
    yield Job(
        "transpose", lambda h: h.transpose(*backwards), lambda df: df.reorder_levels(backwards)
    )
    yield Job(
        "relabel",
        lambda h: h.relabel({outer: str}),
        lambda df: df.rename(index=str, level=outer),
    )
    yield Job(
        "set_axes",
        lambda h: h.set_axes(*shape.curve),
        lambda df: df.reset_index(walk),
    )
    yield Job(
        "replace_axis",
        lambda h: h.replace_axis({walk: "y"}),
        lambda df: df.reset_index(walk).set_index("y", append=True),
    )
    order = shape.frame.index.unique(outer).dropna().sort_values()[::-1]

    def ordered(df: pd.DataFrame) -> pd.DataFrame:
        level = df.index.levels[shape.axes.index(outer)]
        level = pd.CategoricalIndex(level, categories=order, ordered=True)
        return df.set_axis(df.index.set_levels(level, level=outer))

    yield Job("set_order", lambda h: h.set_order({outer: order}), ordered)
    yield Job("stack", lambda h: h.stack(), lambda df: df.stack(future_stack=True), answer=len)
    yield Job(
        "transpose and sort",
        lambda h: verbs_of(h.transpose(*backwards)).sort(),
        lambda df: df.reorder_levels(backwards).sort_index(kind="stable"),
        lambda t: t.sort(backwards, maintain_order=True),
    )
    yield Job(
        "dedupe",
        lambda h: h.dedupe("first"),
        lambda df: df[~df.index.duplicated()],
        lambda t: t.unique(shape.axes, keep="first"),
    )
    other = shape.frame[shape.numbers]
    schema = other.iloc[:0].reorder_levels(backwards).astype({"y": "float64"}).hyper.schema
    for axis in shape.axes:
        schema = schema.replace(axis, labels=None)
    yield Job(
        "conform",
        lambda h: h.conform(schema),
        lambda df: df.reorder_levels(backwards).astype({"y": "float64"}),
    )
    yield Job("concat", lambda h: ph.concat([h, other]), lambda df: pd.concat([df, other]))
    if shape.is_unique and shape.cells < _SPARSEST_GRID * len(shape.frame):
        everything = digest()
        yield Job(
            "unstack",
            lambda h: h.unstack(walk),
            lambda df: df.x.unstack(walk),
            takes="x",
            answer=everything,
        )
        yield Job(
            "pivot_table",
            lambda h: h.pivot_table(outer, walk),
            lambda df: grouped(df.x, [outer, walk]).mean().unstack(walk),
            takes="x",
            answer=everything,
        )
        yield Job(
            "complete",
            lambda h: h.complete(),
            lambda df: df.reindex(pd.MultiIndex.from_product(df.index.levels)),
        )
        yield Job(
            "to_numpy",
            lambda h: h.to_numpy(),
            lambda df: df.x.reindex(pd.MultiIndex.from_product(df.index.levels)).to_numpy(
                "float64"
            ),
            takes="x",
            answer=everything,
        )
        yield Job("to_xarray", lambda h: h.to_xarray(), lambda df: df.x.to_xarray(), takes="x")
    yield Job(
        "to_arrow",
        lambda h: h.to_arrow(),
        lambda df: pa.Table.from_pandas(df.reset_index()),
        answer=len,
    )
