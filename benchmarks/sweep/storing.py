"""Writing and changing stores. A call returns a way to load what it left, for the answer."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import xarray as xr

import pd_hyper as ph
from benchmarks.harness import Call, digest
from benchmarks.sweep.heat import Heat
from benchmarks.sweep.sides import STORES, Sides
from pd_hyper.commit import sync


def heats(sides: Sides) -> Iterator[Heat]:
    yield from _round_trips(sides)
    yield from _changes(sides)
    yield from _copies(sides)


def _synced(write: Callable[[Path], Any], path: Path) -> Path:
    write(path)
    for each in [*path.rglob("*"), path, path.parent]:
        sync(each)
    return path


def _load(path: Path) -> Any:
    return ph.open(path).to_pandas()


def _round_trips(sides: Sides) -> Iterator[Heat]:
    frame, by, path = sides.shape.frame, sides.shape.partition_by, sides.scratch

    def trip(write: Callable[[Path], Any], read: Callable[[Path], Any]) -> Call:
        return lambda: read(_synced(write, path))

    def ours(interface: str) -> Call:
        return lambda: _load(sides.save(frame, interface, path))

    def in_parquet() -> dict[str, Call]:
        peers = {
            "pandas": trip(partial(sides.save_with_pandas, frame), pd.read_parquet),
            "Polars": trip(partial(sides.table.write_parquet, partition_by=by), pl.read_parquet),
        }
        if sides.cube is not None and not by:
            peers["Zarr"] = trip(
                partial(sides.cube.to_zarr, consolidated=False),
                partial(xr.load_dataset, engine="zarr", consolidated=False),
            )
        return peers

    def in_hdf() -> dict[str, Call]:
        if not all(isinstance(dtype, np.dtype) for dtype in frame.dtypes):
            return {}  # pandas stores no others
        write = partial(frame.to_hdf, key="data", complib="blosc", complevel=4)
        return {"pandas": trip(write, pd.read_hdf)}

    for interface, peers in zip(STORES, (in_parquet, in_hdf), strict=True):
        yield Heat("store", "save and load", (interface,), ours, peers, digest("x"), sides.clear)


def _left(path: Path) -> Any:
    return digest("x")(ph.open(path)[["x"]])


def _changes(sides: Sides) -> Iterator[Heat]:
    """pandas cannot change a Parquet file, so it reads the file and writes a new one."""
    shape, path = sides.shape, sides.scratch
    (label,) = shape.labels(shape.outer, 0.5)

    def is_chosen(frame: pd.DataFrame) -> Any:
        return frame.index.get_level_values(shape.outer) == label

    def heat(job: str, interface: str, ours: Call, change: Callable[[Any], Any]) -> Heat:
        def reset() -> None:
            sides.clear()
            store, _ = sides.stores[interface], sides.files
            (shutil.copytree if store.is_dir() else shutil.copy)(store, path)

        def rewritten() -> Path:
            frame = change(pd.read_parquet(sides.files["pandas"]))
            return _synced(partial(sides.save_with_pandas, frame), sides.other_scratch)

        def call() -> Path:
            ours()
            return path

        peers = {"pandas": rewritten}
        return Heat(
            "store", job, (interface,), lambda _: call, lambda: peers, _left, reset, turns=1
        )

    new = shape.frame[is_chosen(shape.frame)]
    for interface in STORES:
        append = partial(sides.save, new, interface, path, mode="append", on_conflict="keep")
        yield heat("append", interface, append, lambda frame: pd.concat([frame, new]))
        delete = partial(ph.delete, path, {shape.outer: label})
        yield heat("delete", interface, delete, lambda frame: frame[~is_chosen(frame)])
        yield heat("compact", interface, partial(ph.compact, path), lambda frame: frame)


def _copies(sides: Sides) -> Iterator[Heat]:
    frame, by, path = sides.shape.frame, sides.shape.partition_by, sides.scratch
    quarters = [frame.iloc[len(frame) * i // 4 : len(frame) * (i + 1) // 4] for i in range(4)]

    def options(interface: str) -> dict[str, Any]:
        return {"key": "data"} if interface == "HDF5" else {"partition_by": by}

    def write(interface: str) -> Path:
        with ph.writer(path, **options(interface)) as writer:
            for quarter in quarters:
                writer.write(quarter)
        return path

    def convert(interface: str) -> Path:
        ph.convert(sides.files["pandas"], path, axes=sides.shape.axes, **options(interface))
        return path

    def export(verbs: Call) -> Path:
        verbs().export(path, partition_by=by)
        return path

    def verify(store: Path) -> Path:
        ph.verify(store)
        return store

    def read() -> Path:
        pd.read_parquet(sides.files["pandas"])
        return sides.files["pandas"]

    def copy(get: Call) -> Call:
        return lambda: _synced(partial(sides.save_with_pandas, get()), path)

    def from_file() -> dict[str, Call]:
        def sink(path: Path) -> None:
            pl.read_parquet(sides.files["Polars"]).write_parquet(path, partition_by=by)

        return {
            "pandas": copy(lambda: pd.read_parquet(sides.files["pandas"])),
            "Polars": partial(_synced, sink, path),
        }

    def reset() -> None:
        sides.clear()
        _ = sides.files

    heat = partial(Heat, "store", answer=_left, reset=reset, turns=1)
    joined = {"pandas": copy(lambda: pd.concat(quarters))}
    yield heat("writer", STORES, lambda each: partial(write, each), lambda: joined)
    yield heat("convert", STORES, lambda each: partial(convert, each), from_file)
    yield heat(
        "verify", STORES, lambda each: partial(verify, sides.stores[each]), lambda: {"pandas": read}
    )

    def exporting(interface: str) -> Call:
        return partial(export, sides.receiver(interface, "everything"))

    yield heat("export", STORES, exporting, from_file)
    yield heat("export", ("accessor",), exporting, lambda: {"pandas": copy(frame.reset_index)})
