"""``python -m benchmarks.floors``: the bare work of each job that misses its target.

A floor has its input ready and builds no frame, so it shows about what these libraries allow.
"""

import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numcodecs import blosc

import pd_hyper as ph
from benchmarks import reference
from benchmarks.harness import Call, measure
from benchmarks.race_storage import PARTITION, written
from benchmarks.sweep.shapes import SHAPES
from benchmarks.sweep.sides import Sides
from pd_hyper import threads
from pd_hyper.commit import sync

# The job, and the calls of pd_hyper, the floor and the peer.
Probe = tuple[str, Call, Call, Call]


def _on_threads(work: Callable[[slice], Any], rows: int) -> Call:
    return partial(threads.map_threads, work, threads.shares(rows))


def _from_sweep(sides: Sides, job: str, interface: str, floor: Call) -> Probe:
    heat = next(it for it in sides.heats() if it.job == job and interface in it.interfaces)
    return f"{job}, {interface}", heat.ours(interface), floor, heat.peers()["pandas"]


def _in_memory(sides: Sides) -> Iterator[Probe]:
    frame = sides.shape.frame
    values = np.ascontiguousarray(frame.to_numpy().T)
    copy, out = values.copy(), np.empty_like(values)

    def ufunc(function: np.ufunc, other: Any) -> Call:
        def work(rows: slice) -> None:
            with np.errstate(all="ignore"):
                function(values[:, rows], other[:, rows], out=out[:, rows])

        return _on_threads(work, len(frame))

    yield _from_sweep(sides, "add the same rows", "accessor", ufunc(np.add, values))
    copy[:] = frame.groupby(level=sides.shape.curve).transform("mean").to_numpy().T
    yield _from_sweep(sides, "mod a mean", "accessor", ufunc(np.remainder, copy))
    yield _from_sweep(sides, "pow a mean", "accessor", ufunc(np.power, copy))
    limit = frame.x.quantile(0.9)

    def query(rows: slice) -> list[Any]:
        found = (values[0, rows] > limit).nonzero()[0]
        return [array[rows].take(found) for array in (*values, *frame.index.codes)]

    yield _from_sweep(sides, "query", "accessor", _on_threads(query, len(frame)))
    # pandas' own way to these rows, once their places are known.
    yield _from_sweep(sides, "at", "accessor", lambda: frame.iloc[-1])
    yield _from_sweep(sides, "isel", "accessor", lambda: frame.iloc[:250])


@numba.njit(nogil=True)
def _above(values: Any, means: Any, codes: Any, out: Any) -> None:
    for row in range(len(values)):
        out[row] = values[row] > means[codes[row]]


def _fused(sides: Sides) -> Probe:
    """A compiled loop that looks each mean up as it compares."""
    frame, (axis,) = sides.shape.frame, sides.shape.curve
    values, means = (
        np.ascontiguousarray(each.to_numpy().T) for each in (frame, frame.groupby(axis).mean())
    )
    codes = frame.index.codes[sides.shape.axes.index(axis)].astype(np.uint32)
    out = np.empty(values.shape, bool)

    def compare(rows: slice) -> None:
        for column in range(len(values)):
            _above(values[column, rows], means[column], codes[rows], out[column, rows])

    return _from_sweep(sides, "gt a mean", "accessor", _on_threads(compare, len(frame)))


def _decoding(sides: Sides, job: str) -> Probe:
    files = sorted(sides.stores["Parquet"].glob("*.parquet"))
    columns = list(sides.shape.frame.columns) if sides.shape.curves_are_sorted else None

    def decode() -> list[Any]:
        return threads.map_threads(lambda it: pq.ParquetFile(it).read(columns), files)

    return _from_sweep(sides, job, "Parquet", decode)


def _writing(folder: Path) -> Iterator[Probe]:
    """pyarrow's encoder alone, on the tables and with the encodings of a finished store."""
    store, scratch = written("ours", folder / "store"), folder / "scratch"
    files = sorted(store.rglob("*.parquet"))
    chunks = pq.read_metadata(files[0]).row_group(0)
    encodings = {
        chunks.column(at).path_in_schema: chunks.column(at).encodings[-1]
        for at in range(chunks.num_columns)
    }
    coded = [name for name, encoding in encodings.items() if encoding == "RLE_DICTIONARY"]
    tables = [pq.ParquetFile(file, read_dictionary=["rate"]).read() for file in files]

    def encode(dropped: list[str], number: int) -> None:
        table: pa.Table = tables[number].drop_columns(dropped)
        others = {name: encodings[name] for name in table.column_names if name not in coded}
        options = {"compression": "zstd", "use_dictionary": coded, "column_encoding": others}
        pq.write_table(table, scratch / str(number), chunks.num_rows, **options)
        sync(scratch / str(number))

    def fresh(call: Call) -> Call:
        def again() -> None:
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            call()

        return again

    reference.polars()
    ours, peer = (fresh(partial(written, name, scratch / name)) for name in ("ours", "Polars"))
    for job, dropped in (("", []), (", floor without the partitions' columns", PARTITION)):
        floor = partial(threads.map_threads, partial(encode, dropped), range(len(files)))
        yield f"write partitioned Parquet{job}", ours, fresh(floor), peer


def _command(sides: Sides) -> Probe:
    def python(*arguments: Any) -> Call:
        return partial(subprocess.check_output, [sys.executable, *arguments])

    script = f"import polars; print(polars.read_parquet({str(sides.files['Polars'])!r}))"
    ours = python("-m", "pd_hyper", "select", sides.stores["Parquet"])
    return "a whole command", ours, python("-c", "import pandas"), python("-c", script)


def _unsorting(sides: Sides) -> Probe:
    """A sort by the first axis, Blosc, the write to disk, and the way back."""
    frame, path = sides.shape.frame, sides.scratch

    def ours() -> pd.DataFrame:
        sides.clear()
        return ph.open(sides.save(frame, "HDF5", path)).to_pandas()

    def peer() -> pd.DataFrame:
        sides.clear()
        frame.to_hdf(path, key="data", complib="blosc", complevel=4)
        sync(path)
        return pd.read_hdf(path)

    def floor() -> None:
        order = np.argsort(frame.index.codes[0], kind="stable")

        def there_and_back(array: Any) -> Any:
            packed = blosc.compress(array.take(order), b"lz4", 5)
            np.empty_like(array)[order] = np.frombuffer(blosc.decompress(packed), array.dtype)
            return packed

        arrays = [*(column.to_numpy() for _, column in frame.items()), order, *frame.index.codes]
        sides.clear()
        path.write_bytes(b"".join(threads.map_threads(there_and_back, arrays)))
        sync(path)

    return "save and load HDF5, shuffled rows", ours, floor, peer


def probes(folder: Path) -> Iterator[Probe]:
    def sides(shape: str) -> Sides:
        (folder / shape).mkdir()
        return Sides(SHAPES[shape](1), folder / shape)

    yield from _writing(folder)
    yield from _in_memory(sides("panel"))
    yield _fused(sides("panel_by_day"))
    yield _decoding(sides("mixed_dtypes"), "query")
    yield _unsorting(sides("shuffled_events"))
    yield _command(sides("small"))


def main() -> None:
    print("| job | pd_hyper, ms | floor, ms | peer, ms | reached | within reach |")
    print("|---|--:|--:|--:|--:|--:|")
    warnings.filterwarnings("ignore", module="tables")  # pandas' HDF5 files hold pickles
    with tempfile.TemporaryDirectory(prefix="pd-hyper-bench-") as folder:
        for job, *calls in probes(Path(folder)):
            found = measure(dict(zip("abc", calls, strict=True)), type)
            ours, floor, peer = (1000 * timing.median for timing, _ in found.values())
            ratios = f"{peer / ours:.1f}x | {peer / floor:.1f}x"
            print(f"| {job} | {ours:.3g} | {floor:.3g} | {peer:.3g} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
