"""A verb as a function of one block, with what lets it stream.

In memory a step is simply called. On a store it becomes a lazy source, which passes as much of
each request on to its input as keeps the answer.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from pd_hyper.engine.memory import MemorySource
from pd_hyper.model.block import Block
from pd_hyper.model.keys import Axes
from pd_hyper.model.labels import LabelSet
from pd_hyper.model.layout import Layout
from pd_hyper.model.lazy import lazy
from pd_hyper.model.source import Conditions, Outlined, Request, Scan, Source

BlockFunction: TypeAlias = Callable[[Block], Block]

ALL_ROWS: frozenset[int] = frozenset()


class Step(NamedTuple):
    # It can be pickled, and works on a block without rows, which is how its layout is found.
    function: BlockFunction
    # The result has the input's rows; or some of them, in their order; or new rows in axis order;
    # or other rows. Where it keeps rows it keeps their rank, as the methods of Block do.
    rows: Literal["same", "some", "sorted", "other"] = "same"
    # Rows that agree on these axes must be seen together: ALL_ROWS if the verb cannot stream.
    whole: frozenset[int] | None = None
    # The axes by which those rows are walked. Ties then arrive in the frame's order.
    along: Axes = ()
    # For each axis of the result, the input axis whose labels it has, or None. By default, all.
    axes: tuple[int | None, ...] | None = None
    # Input axes that have one label in the rows that the step keeps.
    fixed: frozenset[int] = frozenset()
    # Whether each column of the result comes from that column of the input and those in ``needs``.
    # The function then gets any subset of the columns, even none, and finds ``needs`` by label.
    by_column: bool = True
    needs: tuple[int, ...] = ()
    # Whether the values are the input's, so that conditions on them can be passed on.
    keeps_values: bool = False
    # Conditions that every row it keeps meets, which let a store skip blocks.
    on_axes: Conditions = ()
    on_columns: Conditions = ()
    # The result's layout, where that is quicker to give than to find.
    layout: Layout | None = None
    # Called once, before the first read, to raise what only the input's keys can tell.
    check: Callable[[], None] | None = None
    # Whether a result that has rows shows that ``check`` would pass.
    rows_settle_check: bool = False


def apply(source: Source, step: Step) -> Source:
    if isinstance(source, MemorySource):
        if step.check is not None:
            step.check()
        return MemorySource(step.function(source.block))
    return Mapped(source, step)


class Derived(Source):
    """A source whose every part is made from one part of another."""

    upstream: Source
    # Whether each part has the rows and labels of the part it is made from.
    keeps_keys = False

    def pushed(self, request: Request) -> Request:
        """What to ask of ``upstream``."""
        raise NotImplementedError

    def transform(self, request: Request) -> BlockFunction:
        """What turns a part of that into a part of the answer. It is asked once for each scan."""
        raise NotImplementedError

    def inputs(self, request: Request) -> Sequence[tuple[Source, Request]]:
        return [(self.upstream, self.pushed(request))]

    def scan(self, request: Request) -> Scan:
        transform, scan = self.transform(request), self.upstream.scan(self.pushed(request))
        return scan._replace(parts=[partial(_then, part, transform) for part in scan.parts])


def _then(part: Callable[[], Block], transform: BlockFunction) -> Block:
    return transform(part())


class Rowwise(Derived, Outlined):
    """A source with the rows and labels of ``upstream``."""

    keeps_keys = True

    @lazy
    def in_axis_order(self) -> bool:
        return bool(self.upstream.in_axis_order)

    def known_length(self) -> int | None:
        return self.upstream.known_length()

    def known_labels(self, axis: int) -> LabelSet | None:
        return self.upstream.known_labels(axis)


class Mapped(Derived):
    """A step on a lazy source."""

    def __init__(self, upstream: Source, step: Step) -> None:
        self.upstream, self.step = upstream, step
        self.layout = step.layout or step.function(Block.empty(upstream.layout)).layout
        self._axes = tuple(range(len(upstream.names))) if step.axes is None else step.axes
        self._checked = step.check is None
        self.keeps_keys = step.rows == "same" and self._axes == tuple(range(len(upstream.names)))

    @lazy
    def in_axis_order(self) -> bool:
        step = self.step
        if step.rows in ("sorted", "other"):
            return step.rows == "sorted"
        varying = [axis for axis in range(len(self.upstream.names)) if axis not in step.fixed]
        kept = [axis for axis in self._axes if axis not in step.fixed]
        return kept == varying and self.upstream.in_axis_order

    def known_length(self) -> int | None:
        return self.upstream.known_length() if self.step.rows == "same" else None

    def known_labels(self, axis: int) -> LabelSet | None:
        origin = self._axes[axis]
        if origin is None or self.step.rows != "same":
            return None
        return self.upstream.known_labels(origin)

    def pushed(self, request: Request) -> Request:
        step, origins = self.step, self._axes
        whole = step.whole
        if request.whole is not None:
            asked = {origin for axis in request.whole if (origin := origins[axis]) is not None}
            whole = frozenset(asked if whole is None else asked & whole) | step.fixed
        on_axes = tuple(
            (origin, condition)
            for axis, condition in request.on_axes
            if (origin := origins[axis]) is not None
            and (step.whole is None or origin in step.whole)
        )
        passes_values = step.keeps_values and step.by_column and step.whole is None
        return Request(
            self._input_columns(request.columns),
            step.on_axes + on_axes,
            step.on_columns + (request.on_columns if passes_values else ()),
            whole,
            request.part_size,
        )

    def _input_columns(self, columns: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if columns is None or not self.step.by_column:
            return None
        return tuple(sorted({*columns, *self.step.needs}))

    def _check(self) -> None:
        if not self._checked and self.step.check is not None:
            self.step.check()
            self._checked = True

    def transform(self, request: Request) -> BlockFunction:
        if not self.step.rows_settle_check:
            self._check()
        given, kept = self._input_columns(request.columns), request.columns
        if given is not None and kept is not None:
            kept = None if given == kept else tuple(map(given.index, kept))
        step = self.step
        walked = None if step.whole is None else (*sorted(step.whole), *step.along)
        return partial(_run, step.function, walked, step.rows == "sorted", kept)

    def scan(self, request: Request) -> Scan:
        scan = super().scan(request)
        if len(scan.parts) == 1 and not self._checked and self.step.check is not None:
            scan = scan._replace(parts=[partial(_check_if_empty, scan.parts[0], self.step.check)])
        else:
            self._check()
        return scan if self.step.rows == "same" else scan._replace(counted=False)


def _check_if_empty(part: Callable[[], Block], check: Callable[[], None]) -> Block:
    block = part()
    if not len(block):
        check()
    return block


def _run(
    function: BlockFunction,
    walked: Axes | None,
    sorts: bool,
    kept: tuple[int, ...] | None,
    block: Block,
) -> Block:
    ties_matter = walked is not None and block.rank is not None
    if ties_matter and (not walked or len(block.keys.repeated_rows(walked))):
        block = block.in_order()
    block = function(block)
    return (block.ranked(block.keys) if sorts else block).narrowed(kept)
