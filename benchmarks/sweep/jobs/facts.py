"""Describing, showing and handing over a frame."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from adbc_driver_sqlite.dbapi import connect
from matplotlib.figure import Figure

from benchmarks.sweep.jobs.job import Job, grouped, verbs_of
from benchmarks.sweep.shapes import Shape

_MOST_CELLS = 4_000_000


def jobs(shape: Shape) -> Iterator[Job]:
    def labels(df: pd.DataFrame) -> list[pd.Index]:
        return [df.index.unique(axis) for axis in shape.axes]

    def sizes(df: pd.DataFrame) -> list[int]:
        return list(map(len, labels(df)))

    yield Job("sizes", lambda h: list(h.sizes.values()), sizes, answer=list)
    yield Job("axes", lambda h: [len(it.labels) for it in h.axes.values()], sizes, answer=list)
    yield Job(
        "density",
        lambda h: h.density,
        lambda df: len(df) / np.prod(sizes(df), dtype=float),
        answer=np.log,
    )
    yield Job(
        "schema",
        lambda h: list(h.schema.columns),
        lambda df: (labels(df), df.dtypes)[1],
        answer=len,
    )
    yield Job(
        "columns, dtypes and attrs",
        lambda h: [h.columns, h.dtypes, h.attrs],
        lambda df: [df.columns, df.dtypes, df.attrs],
        answer=lambda found: list(map(len, found)),
    )
    yield Job(
        "explain and suggest_block_rows",
        lambda h: (h.suggest_block_rows(), h.explain().columns)[1],
        lambda df: df.memory_usage(index=False),
        answer=len,
    )
    yield Job("repr", repr, repr, answer=lambda text: shape.walk in text)
    yield from _handovers(shape)
    yield from _plots(shape)


def _handovers(shape: Shape) -> Iterator[Job]:
    import dask.dataframe

    yield Job(
        "to_dask",
        lambda h: h.to_dask().x.sum().compute(),
        lambda df: dask.dataframe.from_pandas(df.reset_index()).x.sum().compute(),
        takes="x",
        answer=float,
    )

    def inserted(write: Callable[[Any], Any]) -> int:
        with connect() as connection, connection.cursor() as cursor:
            write(connection)
            cursor.execute("select count(*) from t")
            return cursor.fetchone()[0]

    def flat(df: pd.DataFrame) -> pd.DataFrame:
        """pandas reads partitions as categories, which it cannot insert."""
        return df.reset_index().astype(dict.fromkeys(shape.partition_by or (), "int64"))

    rows = max(len(shape.frame) // 50, 1000)
    yield Job(
        "to_sql of the first rows",
        lambda h: inserted(lambda to: verbs_of(h.head(rows)).to_sql("t", to)),
        lambda df: inserted(lambda to: flat(df.head(rows)).to_sql("t", to, index=False)),
        takes="x",
        answer=int,
    )


def _plots(shape: Shape) -> Iterator[Job]:
    """The artists are made but not rendered: the reference jobs time that."""
    walk, outer = shape.walk, shape.outer

    def on_axes(draw: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
        def call(data: Any) -> Any:
            draw(data, ax := Figure().subplots())
            return ax

        return call

    def table(df: pd.DataFrame) -> Any:
        return grouped(df.x.astype(float), [outer, walk])

    yield Job(
        "plot",
        on_axes(lambda h, ax: verbs_of(h.mean(by=walk)).plot(ax=ax)),
        on_axes(lambda df, ax: grouped(df.x, [walk]).mean().plot(ax=ax)),
        takes="x",
        answer=lambda ax: np.nanmax(np.asarray(ax.lines[0].get_ydata(), float)),
    )
    sizes = dict(zip(shape.axes, shape.frame.index.levshape, strict=True))
    if sizes[outer] * sizes[walk] > _MOST_CELLS or shape.has_missing_labels:
        return

    def image(verb: str, statistic: str) -> Job:
        def with_pandas(df: pd.DataFrame, ax: Any) -> None:
            ax.figure.colorbar(ax.imshow(table(df).agg(statistic).unstack()))

        ours = on_axes(lambda h, ax: getattr(h.plot, verb)(walk, outer, "x", ax=ax))
        return Job(f"plot.{verb}", ours, on_axes(with_pandas), takes="x", answer=_mean_colour)

    yield image("heatmap", "mean")
    # With holes, the counts of cells that share a pixel are not those of pandas' table.
    if shape.cells == len(shape.frame):
        yield image("coverage", "count")


def _mean_colour(ax: Any) -> float:
    """To two digits, since cells smaller than a pixel are drawn as their mean."""
    return float(f"{np.ma.masked_invalid(ax.images[0].get_array()).mean():.2g}")
