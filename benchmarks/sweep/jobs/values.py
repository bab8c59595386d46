"""Verbs that work value by value, or block by block."""

from collections.abc import Iterator

import numpy as np

from benchmarks.sweep.jobs.job import Job
from benchmarks.sweep.shapes import Shape


def jobs(shape: Shape) -> Iterator[Job]:
    yield Job("mul a number", lambda h: h.mul(2), lambda df: df * 2)
    yield Job("assign", lambda h: h.assign(z=1.0), lambda df: df.assign(z=1.0))
    yield Job("map_blocks", lambda h: h.map_blocks(np.square), np.square)
    yield Job(
        "map_reduce",
        lambda h: h.map_reduce(lambda block: block.x.sum(), np.add),
        lambda df: df.x.sum(),
        answer=float,
    )
    yield Job(
        "iter_blocks",
        lambda h: sum(block.x.sum() for block in h.iter_blocks()),
        lambda df: df.x.sum(),
        answer=float,
    )
    same_in_pandas = {
        "where": lambda it: it.where(it > 0),
        "mask": lambda it: it.mask(it > 100),
        "fillna": lambda it: it.fillna(0),
        "dropna": lambda it: it.dropna(),
        "clip": lambda it: it.clip(0, 100),
        "astype": lambda it: it.astype("float32"),
        "round": lambda it: it.round(1),
        "abs": lambda it: it.abs(),
        "isna": lambda it: it.isna(),
        "notna": lambda it: it.notna(),
        "drop": lambda it: it.drop(columns="y"),
        "to_frame and pipe": lambda it: it["x"].pipe(lambda column: column.to_frame()),
        "between": lambda it: it["x"].between(90, 110),
        "isin": lambda it: it.isin([0, 1]),
        "a ufunc": np.tanh,
    }
    for name, call in same_in_pandas.items():
        yield Job(name, call, call, on_accessor=False)
