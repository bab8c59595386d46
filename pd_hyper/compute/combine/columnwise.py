"""A function of values, applied column by column to frames that have the same rows.

Every operand is a Series, which serves each column, or a frame with the result's columns.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pd_hyper.compute import holes
from pd_hyper.compute.combine.arrangement import Constant, Origin, Taken, arranged
from pd_hyper.compute.combine.elementwise import Elementwise
from pd_hyper.engine.execute import run
from pd_hyper.engine.fusion import Columns, Fused, combined
from pd_hyper.engine.memory import MemorySource
from pd_hyper.errors import ColumnTypeError, HyperError, SchemaError
from pd_hyper.model import internals
from pd_hyper.model.block import Block
from pd_hyper.model.internals import Pandas
from pd_hyper.model.labels import index_of, places_in
from pd_hyper.model.layout import Layout
from pd_hyper.model.lossless import same_dtype
from pd_hyper.model.names import listing
from pd_hyper.model.source import Request, Source

# Given the dtype of each operand for one column, whether the result's dtype depends on the data.
Varies = Callable[..., bool]


class Formula(NamedTuple):
    verb: str
    # From pandas objects with the same labels to another. It can be pickled.
    function: Callable[..., Pandas]
    # Whether the first operand's values are passed on, so that they must not be rounded.
    keeps_values: bool = False
    # Tried first, on blocks: a quicker way to the same values, or None.
    shortcut: Elementwise | None = None
    # The result's attrs, where they are not the first operand's.
    attrs: dict[Hashable, Any] | None = None


class Columnwise(NamedTuple):
    formula: Formula
    is_series: Sequence[bool]
    # What a pass over the data has settled, by column: the result's dtype, and where the first
    # operand must be made nullable to keep its integers.
    dtypes: dict[int, Any]
    exact: frozenset[int] = frozenset()

    def needs(self, columns: Columns) -> list[Columns]:
        return [(columns and None) if each else columns for each in self.is_series]

    def combine(self, columns: Columns, blocks: Sequence[Block]) -> Block:
        first = blocks[0]
        if columns == ():
            return next((block for block in blocks if not block.is_series), first).narrowed(())
        if self.exact:
            blocks = [self._made_exact(columns, first), *blocks[1:]]
        attrs = first.attrs if self.formula.attrs is None else self.formula.attrs
        result = Block(first.keys, first.names, self._evaluate(blocks), attrs, first.rank)
        if not self.dtypes:
            return result
        found = zip(columns or range(len(result.columns)), result.layout.dtypes, strict=True)
        return holes.with_dtypes(result, [self.dtypes.get(column, own) for column, own in found])

    def _made_exact(self, columns: Columns, block: Block) -> Block:
        found = zip(columns or range(len(block.columns)), block.layout.dtypes, strict=True)
        dtypes = [holes.nullable(own) if column in self.exact else own for column, own in found]
        return holes.with_dtypes(block, dtypes)

    def _evaluate(self, blocks: Sequence[Block]) -> Pandas:
        formula = self.formula
        try:
            with np.errstate(all="ignore"):
                values = None if formula.shortcut is None else formula.shortcut(blocks)
                return formula.function(*_alike(blocks)) if values is None else values
        except HyperError:
            raise
        except (TypeError, ValueError, ArithmeticError, NotImplementedError) as error:
            raise self._failure(blocks, error) from error

    def _failure(self, blocks: Sequence[Block], error: Exception) -> ColumnTypeError:
        frame = next((block for block in blocks if not block.is_series), blocks[0])
        if self.exact:
            return holes.rounding_error(listing(frame.columns), self.formula.verb)
        typed = [
            f"{name} ({dtype})"
            for name, dtype in zip(frame.columns, frame.layout.dtypes, strict=True)
        ]
        return ColumnTypeError(
            f"{self.formula.verb} cannot be applied to {listing(typed)}: {str(error).rstrip('.')}. "
            "Choose the columns it is meant for, or convert them with astype."
        )


def _alike(blocks: Sequence[Block]) -> list[Pandas]:
    """The blocks' values on one index, each Series repeated for every column of the frames."""
    index = internals.range_index(len(blocks[0]))
    columns = next((block.columns for block in blocks if not block.is_series), None)
    return [
        internals.frame_of([block.values] * len(columns), columns, len(index))
        if block.is_series and columns is not None
        else internals.rebuilt(block.values, index)
        for block in blocks
    ]


def columnwise(
    operands: Sequence[Source], formula: Formula, varies: Varies | None = None
) -> Source:
    """``formula`` on operands that ``alignment`` has put on the same rows."""
    combiner = Columnwise(formula, list(map(is_series, operands)), {})
    if not all(isinstance(operand, MemorySource) for operand in operands):
        is_known = all(operand.is_settled for operand in operands)
        if varies is None or (is_known and not _varying(varies, [op.outline for op in operands])):
            return combined(operands, combiner)
        return combined(operands, combiner, partial(_settled, operands, combiner, varies))
    result = combined(operands, combiner)
    exact = formula.keeps_values and holes.rounded_columns(operands[0], result.layout.dtypes)
    return combined(operands, combiner._replace(exact=frozenset(exact))) if exact else result


def is_series(source: Source) -> bool:
    return (source.block if isinstance(source, MemorySource) else source.outline).is_series


def _varying(varies: Varies, layouts: Sequence[Layout]) -> tuple[int, ...]:
    width = next((len(each.columns) for each in layouts if not each.is_series), 1)
    by_operand = [each.dtypes * width if each.is_series else each.dtypes for each in layouts]
    by_column = list(zip(*by_operand, strict=True))
    verdicts = {dtypes: varies(*dtypes) for dtypes in set(by_column)}
    return tuple([column for column, dtypes in enumerate(by_column) if verdicts[dtypes]])


def _settled(operands: Sequence[Source], combiner: Columnwise, varies: Varies) -> Columnwise:
    """The combiner that gives each part the dtypes which the whole would have."""
    columns = _varying(varies, [operand.layout for operand in operands])
    if not columns:
        return combiner
    trial = Fused(operands, combiner, None)
    found = run([partial(_dtypes_of, part) for part in trial.scan(Request(columns)).parts])
    by_column = zip(*filter(None, found), strict=True)
    dtypes = dict(zip(columns, map(_covering, by_column), strict=False))
    if not combiner.formula.keeps_values:
        return combiner._replace(dtypes=dtypes)
    given = operands[0].layout.dtypes
    exact = holes.rounded_columns(operands[0], [dtypes.get(*each) for each in enumerate(given)])
    dtypes |= {column: holes.nullable(given[column]) for column in exact}
    return combiner._replace(dtypes=dtypes, exact=frozenset(exact))


def _dtypes_of(part: Callable[[], Block]) -> tuple[Any, ...]:
    block = part()
    return block.layout.dtypes if len(block) else ()


def _covering(dtypes: Sequence[Any]) -> Any:
    if not all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        return internals.common_dtype(dtypes)
    if all(same_dtype(dtypes[0], dtype) for dtype in dtypes):
        return dtypes[0]
    used = [each.categories.array for each in dtypes if len(each.categories)]
    values = index_of(
        internals.concat_arrays([internals.array_of(pd.Series(each)) for each in used])
    )
    return pd.Categorical(values, ordered=dtypes[0].ordered).dtype


def with_columns(source: Source, columns: pd.Index, absent: Constant) -> Source:
    """A frame under these labels, with ``absent`` in the columns that it lacks. A Series stays."""
    if is_series(source):
        return source
    given = columns_of(source)
    if given.equals(columns):
        return source
    positions = positions_in(given, columns)
    origins: list[Origin] = [absent if at < 0 else Taken(0, at) for at in positions]
    return arranged([source], origins, columns, source.outline.attrs)


def positions_in(given: pd.Index, wanted: pd.Index) -> list[int]:
    """Where each wanted column is among those given, or -1."""
    if not given.is_unique:
        raise SchemaError(
            f"Columns are matched by label, but some labels repeat in {listing(given)}. "
            "Give the columns distinct labels first."
        )
    return places_in(given, wanted).tolist()  # type: ignore[no-any-return]


def columns_of(source: Source) -> pd.Index:
    return (source.block if isinstance(source, MemorySource) else source.outline).columns
