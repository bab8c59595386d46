"""The ``pd-hyper`` command against one-line scripts, each as a whole process."""

import io
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

import pd_hyper as ph
from benchmarks.harness import Call, digest
from benchmarks.sweep.heat import Heat
from benchmarks.sweep.sides import Sides

COMMAND_LINE = "command"


def _python(*arguments: Any) -> Call:
    return partial(subprocess.check_output, [sys.executable, *arguments], stderr=subprocess.DEVNULL)


def _printed(output: bytes) -> Any:
    return digest("x")(pd.read_csv(io.BytesIO(output), usecols=["x"], skip_blank_lines=False))


def _rows(output: bytes) -> int:
    return json.loads(output)["rows"]


def heats(sides: Sides) -> Iterator[Heat]:
    outer, (label,) = sides.shape.outer, sides.shape.labels(sides.shape.outer, 0.5)
    by, target = sides.shape.partition_by, sides.scratch

    def heat(
        job: str, arguments: Call, scripts: tuple[str, str], answer: Callable[..., Any]
    ) -> Heat:
        def peers() -> dict[str, Call]:
            files = {name: repr(str(path)) for name, path in sides.files.items()}
            starts = {
                "pandas": f"import pandas as pd; df = pd.read_parquet({files['pandas']})",
                "Polars": f"import polars as pl; df = pl.scan_parquet({files['Polars']})",
            }
            return {
                name: _python("-c", f"import json, os, sys; {start}; {script}")
                for (name, start), script in zip(starts.items(), scripts, strict=True)
            }

        def ours(_: str) -> Call:
            return _python("-m", "pd_hyper", job, *arguments())

        return Heat("command", job, (COMMAND_LINE,), ours, peers, answer, reset, turns=1)

    def reset() -> None:
        sides.clear()
        shutil.copytree(store(), sides.other_scratch)

    def store() -> Any:
        return sides.stores["Parquet"]

    def left(_: bytes) -> Any:
        """What the command wrote, or else the copy of the store that it was given."""
        return digest("x")(ph.open(target if target.exists() else sides.other_scratch)[["x"]])

    selections = (
        f"df.xs({label!r}, level={outer!r}).to_csv(sys.stdout)",
        f"df.filter({outer}={label!r}).sink_csv(sys.stdout.buffer)",
    )
    yield heat("select", lambda: [store(), f"{outer}={label}"], selections, _printed)
    counts = (
        "print(json.dumps({'rows': len(df)}))",
        "print(json.dumps({'rows': df.select(pl.len()).collect().item()}))",
    )
    yield heat("info", lambda: [store(), "--json"], counts, _rows)
    yield heat("verify", lambda: [sides.other_scratch], ("", "df.collect()"), left)
    limits = "max_partitions=10**5, max_open_files=512" if by else ""
    copies = (
        f"df.to_parquet({str(target)!r}, partition_cols={by}, {limits}); os.sync()",
        f"df.collect().write_parquet({str(target)!r}, partition_by={by}); os.sync()",
    )
    folders = ["--partition-by", ",".join(by)] if by else []
    yield heat("convert", lambda: [store(), target, *folders], copies, left)
    yield heat("export", lambda: [store(), target, *folders], copies, left)
    yield heat("compact", lambda: [sides.other_scratch], copies, left)
