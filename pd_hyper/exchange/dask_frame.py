"""A source as a Dask DataFrame."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from pd_hyper import extras
from pd_hyper.engine.blocks import scan_blocks
from pd_hyper.engine.executors import run_on_worker
from pd_hyper.engine.memory import Held, MemorySource
from pd_hyper.errors import SchemaError
from pd_hyper.model.block import Block
from pd_hyper.model.names import listing, public_names
from pd_hyper.model.source import Request, Source


def to_dask(source: Source) -> Any:
    """Dask has no MultiIndex, so the axes become the first columns."""
    dataframe, dask = extras.require("dask.dataframe", "dask"), extras.require("dask", "dask")
    layout = source.layout
    names = pd.Index([*public_names(layout.names), *layout.columns], tupleize_cols=False)
    if names.has_duplicates:
        raise SchemaError(
            f"Dask needs a distinct name for each axis and column, but "
            f"{listing(names[names.duplicated()])} would occur twice. Rename them first."
        )
    in_memory = isinstance(source, MemorySource)
    scan = scan_blocks(source, None) if in_memory else source.scan(Request())
    empty = Held(Block.empty(layout))
    with dask.config.set({"dataframe.convert-string": False}):
        return dataframe.from_map(
            _partition,
            list(map(_Unique, scan.parts or [empty])),
            meta=_flat(empty),
            label="pd_hyper",
            enforce_metadata=False,
        )


class _Unique:
    """Dask would otherwise name a part by a hash of its pickle, and so copy all of its rows."""

    def __init__(self, part: Callable[[], Block]) -> None:
        self.part, self._token = part, os.urandom(16).hex()

    def __dask_tokenize__(self) -> str:
        return self._token


def _partition(unique: _Unique) -> pd.DataFrame:
    return run_on_worker(None, partial(_flat, unique.part))


def _flat(part: Callable[[], Block]) -> pd.DataFrame:
    block = part().in_order()
    values = block.to_pandas().reset_index(drop=True)
    frame = values.to_frame() if block.is_series else values
    frame.columns = frame.columns.to_flat_index()
    for place, (name, level) in enumerate(
        zip(public_names(block.names), block.keys.levels, strict=True)
    ):
        frame.insert(place, name, level.values())
    return frame
