"""A reduction of a store, which reads only when its result is asked for.

Where the store's order keeps groups together, each part is reduced by itself and the result
streams. Otherwise the parts give partial results, which are merged.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from pd_hyper import settings
from pd_hyper.compute.reduce.plan import Partial, Reduction
from pd_hyper.engine import stored
from pd_hyper.engine.blocks import cut_into_parts
from pd_hyper.engine.execute import run
from pd_hyper.engine.explain import leaves
from pd_hyper.engine.memory import MemorySource
from pd_hyper.errors import TooLargeError
from pd_hyper.model.block import Block
from pd_hyper.model.labels import LabelSet
from pd_hyper.model.source import Request, Scan, Source

# A group that makes its part this many times the usual size is better merged from pieces.
_LARGEST_PART = 2
# Below this many values, a merge costs little more than its call.
_FEWEST_TO_MERGE = 1 << 16


class Reduced(Source):
    def __init__(self, upstream: Source, reduction: Reduction) -> None:
        self.upstream, self._reduction = upstream, reduction
        self.layout = reduction(Block.empty(upstream.layout)).layout
        self.in_axis_order = reduction.quantiles is None
        # For each axis of the result that has the labels of an input axis, that axis.
        self._origins = {i: it.axis for i, it in enumerate(reduction.kept) if it.relabel is None}

    def known_labels(self, axis: int) -> LabelSet | None:
        if axis not in self._origins or self._reduction.kept[axis].dtype is not None:
            return None
        return self.upstream.known_labels(self._origins[axis])

    def inputs(self, request: Request) -> Sequence[tuple[Source, Request]]:
        return [(self.upstream, self._plan(request)[1])]

    def _plan(self, request: Request) -> tuple[Reduction, Request]:
        reduction, columns = self._reduction.narrowed(request.columns)
        origins = self._origins
        on_axes = tuple((origins[axis], test) for axis, test in request.on_axes if axis in origins)
        together = origins if request.whole is None else request.whole & origins.keys()
        whole = frozenset(map(origins.__getitem__, together))
        return reduction, Request(columns, on_axes, whole=whole, part_size=stored.LARGE_PARTS)

    def scan(self, request: Request) -> Scan:
        reduction, pushed = self._plan(request)
        if reduction.merges and not _streams(self.upstream, pushed):
            parts = self.upstream.scan(pushed._replace(whole=None)).parts
            merged = self._merge(reduction, run([partial(_partial, reduction, it) for it in parts]))
            if merged is None:
                return Scan([], [], counted=True)
            block = reduction.finish(merged).ranked(None)
            if request.part_size and settings.current().executor is None:
                return MemorySource(block).scan(Request())
            return cut_into_parts(block, request.whole)
        scan = self.upstream.scan(pushed)
        times = 1 if reduction.quantiles is None else len(reduction.quantiles)
        parts = [partial(_reduce, reduction, part) for part in scan.parts]
        return Scan(parts, [rows * times for rows in scan.rows], counted=False)

    def _merge(self, reduction: Reduction, partials: Iterable[Partial | None]) -> Partial | None:
        """Merge whenever the new pieces outweigh the result so far, which keeps the work linear."""
        waiting: list[Partial] = []
        groups = 0
        row_bytes = 2 * len(reduction.kept) + 8 * len(reduction.columns)
        fewest = _FEWEST_TO_MERGE // max(len(reduction.columns), 1)
        for piece in filter(None, partials):
            waiting.append(piece)
            groups += piece.size
            if groups > 2 * waiting[0].size and (
                groups > fewest or not settings.fits(groups * row_bytes)
            ):
                waiting = [reduction.merge(waiting)]
                groups = waiting[0].size
                what = f"The result, with {groups:,} groups so far,"
                settings.check_fits(groups * row_bytes, what, "Keep fewer axes, or select first")
        return reduction.merge(waiting) if waiting else None


def _streams(source: Source, request: Request) -> bool:
    """Whether the stores give whole groups in small parts, and read no block twice."""
    for leaf, asked in leaves(source, request):
        if isinstance(leaf, stored.StoredSource):
            try:
                rows = leaf.scan(asked).rows
            except TooLargeError:
                return False
            blocks = leaf.block_rows[leaf.blocks_for(asked)]
            size = asked.part_size if len(rows) > 1 else 1  # a lone part leaves threads idle
            row_bytes = leaf.layout.row_bytes(asked.columns)
            usual = max(stored.rows_per_part(row_bytes, size), blocks.max(initial=0))
            if sum(rows) > blocks.sum() or max(rows, default=0) > _LARGEST_PART * usual:
                return False
    return True


def _reduce(reduction: Reduction, part: Callable[[], Block]) -> Block:
    block = part()
    result = reduction(block)
    if not len(block):  # with no axis kept, even no rows make a group
        result = result.take(slice(0, 0))
    return result.ranked(result.keys) if result.rank is None else result


def _partial(reduction: Reduction, part: Callable[[], Block]) -> Partial | None:
    block = part()
    return reduction.partial(block) if len(block) else None
