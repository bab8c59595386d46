"""One shape's data in each tool's own form, in memory and on disk, and the calls that use it."""

import shutil
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl

import pd_hyper as ph
from benchmarks.harness import Call
from benchmarks.sweep.heat import Heat
from benchmarks.sweep.jobs import FAMILIES
from benchmarks.sweep.jobs.job import Job
from benchmarks.sweep.shapes import Shape

STORES = ("Parquet", "HDF5")
# "new frame" is the accessor on an index that it has not seen, and so has no tree or order for.
PLACES = {"memory": ("accessor", "hyperframe"), "new": ("new frame",), "disk": STORES}
_ACCESSORS = ("accessor", "new frame")


class Sides:
    def __init__(self, shape: Shape, folder: Path) -> None:
        self.shape, self.folder = shape, folder
        self.scratch, self.other_scratch = folder / "scratch", folder / "other"
        self._columns: dict[str, Any] = {
            "everything": list(shape.frame.columns),
            "numbers": shape.numbers,
            "x": "x",
        }

    @cached_property
    def table(self) -> pl.DataFrame:
        return pl.from_pandas(self.shape.frame.reset_index())

    @cached_property
    def database(self) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect()
        connection.register("source", self.table.to_arrow())
        connection.execute("create table t as select * from source")
        return connection

    @cached_property
    def cube(self) -> Any:
        return self.shape.frame.to_xarray() if self.shape.is_full_grid else None

    @cached_property
    def files(self) -> dict[str, Path]:
        files = {name: self.folder / name for name in ("pandas", "Polars")}
        self.save_with_pandas(self.shape.frame, files["pandas"])
        self.table.write_parquet(files["Polars"], partition_by=self.shape.partition_by)
        return files

    def save_with_pandas(self, frame: pd.DataFrame, path: Path) -> None:
        by = self.shape.partition_by
        limits = {"max_partitions": 10**5, "max_open_files": 512} if by else {}
        frame.to_parquet(path, partition_cols=by, **limits)

    @cached_property
    def stores(self) -> dict[str, Path]:
        return {name: self.save(self.shape.frame, name, self.folder / name) for name in STORES}

    def save(self, frame: pd.DataFrame, interface: str, path: Path, **options: Any) -> Path:
        if interface == "HDF5":
            frame.hyper.to_hdf(path, "data", **options)
        else:
            frame.hyper.to_parquet(path, partition_by=self.shape.partition_by, **options)
        return path

    def renew(self, job: Job) -> None:
        """Make the frame that the next call in the place "new" gets."""
        index = self.shape.frame.index
        levels = [level.copy(deep=True) for level in index.levels]
        new = pd.MultiIndex(levels, index.codes, names=index.names, verify_integrity=False)
        self._new = self.shape.frame[self._columns[job.takes]].set_axis(new)

    def receiver(self, interface: str, takes: str) -> Call:
        """What gives the verbs, on the clock."""
        columns = self._columns[takes]
        if interface == "new frame":
            return lambda: self._new.hyper
        if interface in STORES:
            path = self.stores[interface]
            return lambda: ph.open(path)[columns]
        data = self.shape.frame[columns]
        hyperframe = data.hyper.to_hyperframe()
        return lambda: data.hyper if interface == "accessor" else hyperframe

    def ours(self, job: Job, interface: str) -> Call:
        verbs = self.receiver(interface, job.takes)
        return lambda: _finished(job.ours(verbs()))

    def peers(self, job: Job, place: str) -> dict[str, Call]:
        columns = ["x"] if job.takes == "x" else self._columns[job.takes]
        get: dict[str, Callable[[], Any]]
        if place != "disk":
            frame, table, database = self.shape.frame[columns], self.table, self.database
            get = {"pandas": lambda: frame, "Polars": table.lazy}
            if place == "new":
                get["pandas"] = lambda: self._new.to_frame() if job.takes == "x" else self._new
        else:
            files, database = self.files, duckdb.connect()
            parts = files["Polars"] / "*" / "*" if self.shape.partition_by else files["Polars"]
            database.read_parquet(str(parts)).create_view("t")
            get = {
                "pandas": lambda: pd.read_parquet(files["pandas"], columns=columns),
                "Polars": lambda: pl.scan_parquet(files["Polars"]),
            }
        calls: dict[str, Call] = {"pandas": lambda: job.pandas(get["pandas"]())}
        if job.polars:
            wanted = [*self.shape.axes, *columns]
            calls["Polars"] = lambda: job.polars(get["Polars"]().select(wanted)).collect()
        if job.sql:
            calls["DuckDB"] = lambda: database.sql(job.sql).to_arrow_table()
        if job.xarray and place != "disk" and self.cube is not None:
            calls["xarray"] = lambda: job.xarray(self.cube)
        return calls

    def heats(self) -> Iterator[Heat]:
        for family, jobs in FAMILIES.items():
            for job, (place, interfaces) in product(jobs(self.shape), PLACES.items()):
                yield Heat(
                    family,
                    job.name,
                    tuple(it for it in interfaces if job.on_accessor or it not in _ACCESSORS),
                    partial(self.ours, job),
                    partial(self.peers, job, place),
                    job.answer,
                    partial(self.renew, job) if place == "new" else None,
                    warms_up=place == "memory",
                )

    def clear(self) -> None:
        for path in (self.scratch, self.other_scratch):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _finished(result: Any) -> Any:
    return result.to_pandas() if isinstance(result, ph.HyperFrame) else result
