"""Hyperframes from other objects, beside pandas' way to a MultiIndex frame."""

from collections.abc import Iterator
from functools import cache

import pandas as pd

import pd_hyper as ph
from benchmarks.harness import Call, digest
from benchmarks.sweep.heat import Heat
from benchmarks.sweep.sides import Sides

_MOST_FRAMES = 5000


def heats(sides: Sides) -> Iterator[Heat]:
    shape = sides.shape

    def heat(job: str, given: Call, ours: Call, pandas: Call) -> Heat:
        given = cache(given)
        return Heat(
            "reshape",
            job,
            ("hyperframe",),
            lambda _: lambda: ours(given()).to_pandas(),
            lambda: {"pandas": lambda: pandas(given())},
            digest("x"),
            reset=given,
            warms_up=True,
        )

    yield heat("to_hyperframe", lambda: shape.frame, lambda df: df.hyper.to_hyperframe(), _copy)
    if len(shape.frame.index.levels[shape.axes.index(shape.outer)]) <= _MOST_FRAMES:
        yield heat(
            "from_nested",
            lambda: {
                label: part.droplevel(shape.outer)
                for label, part in shape.frame.groupby(level=shape.outer)
            },
            lambda parts: ph.from_nested(parts, [shape.outer]),
            lambda parts: pd.concat(parts, names=[shape.outer]),
        )
    if shape.is_full_grid:
        yield heat("from_xarray", lambda: sides.cube, ph.from_xarray, lambda it: it.to_dataframe())
        axes = dict(zip(shape.axes, shape.frame.index.levels, strict=True))
        yield heat(
            "from_numpy",
            lambda: sides.cube.x.to_numpy(),
            lambda cells: ph.from_numpy(cells, axes, name="x"),
            lambda cells: pd.Series(cells.ravel(), pd.MultiIndex.from_product(axes.values())),
        )


def _copy(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.copy(deep=False)
