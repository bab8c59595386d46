"""A frame in memory as a source."""

from typing import Any

from pd_hyper.model.block import Block
from pd_hyper.model.labels import LabelSet
from pd_hyper.model.layout import Layout
from pd_hyper.model.names import Names
from pd_hyper.model.source import Request, Scan, Source


class MemorySource(Source):
    """One block, in the frame's order. Verbs work on it at once."""

    def __init__(self, block: Block) -> None:
        self.block = block

    @property
    def layout(self) -> Layout:
        return self.block.layout

    @property
    def names(self) -> Names:
        return self.block.names

    @property
    def in_axis_order(self) -> bool:
        return self.block.keys.is_sorted()

    def scan(self, request: Request) -> Scan:
        return Scan([Held(self.block.narrowed(request.columns))], [len(self.block)], counted=True)

    def known_length(self) -> int:
        return len(self.block)

    def known_labels(self, axis: int) -> LabelSet:
        return self.block.keys.levels[axis].occurring()


class Held:
    """A part that is already in memory."""

    def __init__(self, block: Block) -> None:
        self.block = block

    def __call__(self) -> Block:
        return self.block

    def __reduce__(self) -> tuple[Any, ...]:
        return Held, (self.block.lightened(),)
