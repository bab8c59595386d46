"""``python -m benchmarks.sweep``: race every verb on every shape, and list the worst ratios."""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain, groupby, product
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.sweep import building, commands, storing
from benchmarks.sweep.heat import Heat
from benchmarks.sweep.report import report
from benchmarks.sweep.shapes import SHAPES
from benchmarks.sweep.sides import PLACES, Sides


def heats(sides: Sides) -> Iterator[Heat]:
    return chain(sides.heats(), *(each.heats(sides) for each in (building, storing, commands)))


def _results(heat: Heat, interfaces: set[str], peers: str, is_first: bool) -> list[dict[str, Any]]:
    ours = {each: heat.ours(each) for each in heat.interfaces if each in interfaces}
    calls = heat.peers() if ours and peers != "none" else {}
    calls = {name: call for name, call in calls.items() if peers in ("all", name)}
    return list(heat.race(ours, calls) if calls else heat.alone(ours, warm_up=is_first))


def sweep(options: argparse.Namespace, failures: list[str]) -> Iterator[dict[str, Any]]:
    for name, scale in product(options.shapes or SHAPES, options.scale):
        print(f"{name}, at {scale} times its size", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="pd-hyper-bench-") as folder:
            sides = Sides(SHAPES[name](scale), Path(folder))
            about = {"shape": name, "scale": scale, "rows": len(sides.shape.frame)}
            # HDF5 has no partitions, so it would race other work than the peers do.
            interfaces = set(options.interfaces) - ({"HDF5"} if sides.shape.partition_by else set())
            for heat in heats(sides):
                if not re.search(options.k, f"{heat.family}: {heat.job}"):
                    continue
                try:
                    results = _results(heat, interfaces, options.peers, scale == options.scale[0])
                except Exception as error:
                    failures.append(f"{heat.job} on {name}: {error!r}")
                    print(failures[-1], file=sys.stderr)
                    continue
                yield from (about | {"family": heat.family, "job": heat.job} | it for it in results)


def main() -> None:
    interfaces = [*chain(*PLACES.values()), commands.COMMAND_LINE]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"any of {', '.join(SHAPES)}; by default, all")
    parser.add_argument(
        "-k", default="", metavar="REGEX", help="only jobs that match, as 'family: job'"
    )
    parser.add_argument(
        "--scale", type=int, nargs="+", default=[1], help="times the usual size; two show growth"
    )
    parser.add_argument("--interfaces", nargs="+", choices=interfaces, default=interfaces)
    parser.add_argument("--peers", choices=["all", "pandas", "none"], default="all")
    parser.add_argument("--worst", type=int, default=40, help="how many races to list")
    parser.add_argument("--csv", type=Path, help="a file for the figures of every race")
    options = parser.parse_args()
    results, failures = [], []
    for _, of_a_shape in groupby(sweep(options, failures), itemgetter("shape", "scale")):
        results += of_a_shape
        if options.csv:  # a long run that is stopped keeps what it measured
            pd.DataFrame(results).to_csv(options.csv, index=False)
    if results:
        report(pd.DataFrame(results), options.worst)
    if failures:
        raise SystemExit("\n".join(["These races failed:", *failures]))


if __name__ == "__main__":
    main()
