"""Several lazy results with the same rows, worked out in one pass over their common ancestor.

``hf.v - hf.v.shift("t")`` has two operands that both come from ``hf``. Their requests are united,
each part of ``hf`` is read once, and every source in between works on it once.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, Protocol, TypeAlias

from pd_hyper.engine.memory import MemorySource
from pd_hyper.engine.step import BlockFunction, Derived, Rowwise
from pd_hyper.model.block import Block
from pd_hyper.model.layout import Layout
from pd_hyper.model.lazy import lazy
from pd_hyper.model.source import Conditions, Request, Source

# Ascending positions of columns; None is all of them.
Columns: TypeAlias = tuple[int, ...] | None


class Combiner(Protocol):
    """Makes one block of several that have the same rows. It can be pickled."""

    def needs(self, columns: Columns) -> Sequence[Columns]:
        """The columns of each operand that these columns of the result come from."""

    def combine(self, columns: Columns, blocks: Sequence[Block]) -> Block:
        """These columns of the result, from blocks that have what ``needs`` names."""


def combined(
    operands: Sequence[Source], combiner: Combiner, settle: Callable[[], Combiner] | None = None
) -> Source:
    """``combiner`` on operands that are all in memory, or that have a common ancestor.

    Where the result's dtypes depend on the data, ``settle`` reads it and gives the combiner to use.
    """
    blocks = [operand.block for operand in operands if isinstance(operand, MemorySource)]
    if len(blocks) == len(operands):
        return MemorySource(combiner.combine(None, blocks))
    return Fused(operands, combiner, settle)


def common_ancestor(sources: Sequence[Source]) -> Source | None:
    """The nearest source whose rows and labels all of ``sources`` have."""
    others = [set(_lineage(source)) for source in sources[1:]]
    shared = (each for each in _lineage(sources[0]) if all(each in line for line in others))
    return next(shared, None)


def _lineage(source: Source) -> Iterator[Source]:
    yield source
    while isinstance(source, Derived) and source.keeps_keys:
        source = source.upstream
        yield source


class Fused(Rowwise):
    def __init__(
        self, operands: Sequence[Source], combiner: Combiner, settle: Callable[[], Combiner] | None
    ) -> None:
        ancestor = common_ancestor(operands)
        assert ancestor is not None
        # A long run of operators is then one flat program, rather than calls within calls.
        self.upstream = ancestor.upstream if isinstance(ancestor, Fused) else ancestor
        self.operands = operands
        self.combiner, self._final_combiner = combiner, settle
        self.outline = self._layout_from([operand.outline for operand in operands])
        self.is_settled = settle is None and all(operand.is_settled for operand in operands)

    def _layout_from(self, layouts: Sequence[Layout]) -> Layout:
        return self.combiner.combine(None, list(map(Block.empty, layouts))).layout

    def _settle(self) -> Layout:
        if self._final_combiner is not None:
            self.combiner = self._final_combiner()
        return self._layout_from([operand.layout for operand in self.operands])

    def pushed(self, request: Request) -> Request:
        return self._requests(request)[self.upstream]

    def inputs(self, request: Request) -> Sequence[tuple[Source, Request]]:
        requests = self._requests(request)
        tables = [
            table
            for node in self._between
            if not isinstance(node, Fused)
            for table in node.inputs(requests[node])[1:]
        ]
        return [(self.upstream, requests[self.upstream]), *tables]

    def transform(self, request: Request) -> BlockFunction:
        requests = self._requests(request)
        slots = {node: slot for slot, node in enumerate([self.upstream, *self._between])}
        program = []
        for node in self._between:
            reads = [
                (slots[source], _within(requests[source].columns, asked.columns))
                for source, asked in _asks(node, requests[node])
            ]
            program.append(_Instruction(_function(node, requests[node]), reads))
        last_use = {slot: at for at, each in enumerate(program) for slot, _ in each.reads}
        return partial(_execute, program, last_use)

    @lazy
    def _between(self) -> list[Derived]:
        """The sources from the ancestor's children to this one, each after those it is made of."""
        done: dict[Source, None] = {self.upstream: None}
        stack: list[Source] = [self]
        while stack:
            node = stack[-1]
            assert isinstance(node, Derived)
            parents = node.operands if isinstance(node, Fused) else [node.upstream]
            waiting = [parent for parent in parents if parent not in done]
            if waiting:
                stack.append(waiting[0])
            else:
                done[stack.pop()] = None
        return [node for node in list(done)[1:] if isinstance(node, Derived)]

    def _requests(self, request: Request) -> dict[Source, Request]:
        requests: dict[Source, Request] = {self: request}
        for node in reversed(self._between):
            for source, asked in _asks(node, requests[node]):
                requests[source] = _united(requests[source], asked) if source in requests else asked
        return requests


def _asks(node: Derived, request: Request) -> Sequence[tuple[Source, Request]]:
    if not isinstance(node, Fused):
        return [(node.upstream, node.pushed(request))]
    return [
        (operand, request._replace(columns=columns, on_columns=()))
        for operand, columns in zip(
            node.operands, node.combiner.needs(request.columns), strict=True
        )
    ]


def _function(node: Derived, request: Request) -> Callable[[Sequence[Block]], Block]:
    if not isinstance(node, Fused):
        return partial(_on_one, node.transform(request))
    if request.columns != ():
        _ = node.layout  # settles the combiner
    return partial(_on_several, node.combiner, request.columns)


def _united(one: Request, other: Request) -> Request:
    """A request whose answer holds the answers to both."""
    wholes = [whole for whole in (one.whole, other.whole) if whole is not None]
    return Request(
        None
        if one.columns is None or other.columns is None
        else tuple(sorted({*one.columns, *other.columns})),
        _shared(one.on_axes, other.on_axes),
        _shared(one.on_columns, other.on_columns),
        frozenset.intersection(*wholes) if wholes else None,
        min(one.part_size, other.part_size),
    )


def _shared(one: Conditions, other: Conditions) -> Conditions:
    theirs = {(position, id(condition)) for position, condition in other}
    return tuple([each for each in one if (each[0], id(each[1])) in theirs])


def _within(given: Columns, wanted: Columns) -> Columns:
    if given is None or wanted is None:
        return wanted
    places = {column: place for place, column in enumerate(given)}
    return tuple([places[column] for column in wanted])


class _Instruction(NamedTuple):
    function: Callable[[Sequence[Block]], Block]
    # Which earlier results it takes, and which of their columns. Result 0 is the part itself.
    reads: Sequence[tuple[int, Columns]]


def _execute(program: Sequence[_Instruction], last_use: dict[int, int], part: Block) -> Block:
    results = {0: part}
    for at, (function, reads) in enumerate(program):
        results[at + 1] = function([results[slot].narrowed(columns) for slot, columns in reads])
        results = {slot: block for slot, block in results.items() if last_use.get(slot) != at}
    return results[len(program)]


def _on_one(function: BlockFunction, blocks: Sequence[Block]) -> Block:
    return function(blocks[0])


def _on_several(combiner: Combiner, columns: Columns, blocks: Sequence[Block]) -> Block:
    if any(block.rank is not blocks[0].rank for block in blocks):
        # A step that met repeated keys has put its rows in the frame's order.
        blocks = [block.in_order() for block in blocks]
    return combiner.combine(columns, blocks)
