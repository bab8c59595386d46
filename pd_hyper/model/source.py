"""The source protocol: memory, stores, other tools' files and lazy results all yield blocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from pd_hyper.model.block import Block
from pd_hyper.model.filters import Filter
from pd_hyper.model.labels import LabelSet
from pd_hyper.model.layout import Layout
from pd_hyper.model.names import Names

# Conditions that all hold, each on the axis or column at a position.
Conditions: TypeAlias = tuple[tuple[int, Filter], ...]


class Request(NamedTuple):
    """What a reader wants from a source."""

    # Ascending positions; None is every column. The blocks have exactly these.
    columns: tuple[int, ...] | None = None
    # Hints: a source may leave out rows that fail them, and must return all that pass.
    on_axes: Conditions = ()
    on_columns: Conditions = ()
    # Rows that agree on these axes come in one part. With the empty set, all rows do.
    whole: frozenset[int] | None = None
    # A part joins stored blocks up to this many times the usual size, which spreads its fixed
    # cost. With 0, each block is a part.
    part_size: int = 1


class Scan(NamedTuple):
    """The answer to a request, not yet read.

    Parts can be pickled, and run in any order on any thread. Each has the dtypes of the source's
    layout. Either every part has a rank, or none has and they are in the frame's order.
    """

    parts: Sequence[Callable[[], Block]]
    # About how many rows each part has, erring high.
    rows: Sequence[int]
    # Whether ``rows`` is exact.
    counted: bool


class Source(ABC):
    """Rows that can be asked for, in parts."""

    layout: Any  # a Layout; subclasses set it or work it out lazily

    # Whether the frame's order is known to be axis order.
    in_axis_order: Any = False

    @property
    def is_settled(self) -> bool:
        """Whether ``outline`` is the layout."""
        return True

    @property
    def outline(self) -> Layout:
        """The layout as far as it is known without reading.

        A few results have column dtypes that depend on the data, as integers with holes do.
        Asking for their ``layout`` makes a pass over the input. Nothing else differs.
        """
        return self.layout  # type: ignore[no-any-return]

    @property
    def names(self) -> Names:
        return self.outline.names

    @abstractmethod
    def scan(self, request: Request) -> Scan:
        """Plan the reading. Only a source that must see all its input first does work here."""

    def inputs(self, request: Request) -> "Sequence[tuple[Source, Request]]":
        """What this source asks of others to answer ``request``. It reads no values."""
        return ()

    def known_length(self) -> int | None:
        """The number of rows, where it is known without reading."""
        return None

    def known_labels(self, axis: int) -> LabelSet | None:
        """The labels that occur on ``axis``, where they are known without reading."""
        return None


class Outlined(Source):
    """A source that starts with an outline, and settles its layout when that is first asked for."""

    outline: Layout = None  # type: ignore[assignment]
    is_settled: bool = False

    @property
    def layout(self) -> Layout:
        if not self.is_settled:
            self.outline, self.is_settled = self._settle(), True
        return self.outline

    @abstractmethod
    def _settle(self) -> Layout:
        """The layout, from a pass over the input."""
