"""Operators and NumPy ufuncs on frames that are matched by axis name."""

import operator
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pd_hyper.compute.combine.alignment import aligned
from pd_hyper.compute.combine.arrangement import Constant
from pd_hyper.compute.combine.columnwise import (
    Formula,
    columns_of,
    columnwise,
    is_series,
    with_columns,
)
from pd_hyper.compute.combine.elementwise import BOOLEANS, DOUBLES, LIGHT, NUMBERS, Elementwise
from pd_hyper.compute.combine.operands import for_columns
from pd_hyper.compute.combine.spreading import Purpose
from pd_hyper.engine.memory import MemorySource
from pd_hyper.errors import ArgumentError, SchemaError
from pd_hyper.model.internals import Pandas
from pd_hyper.model.layout import require_same_units
from pd_hyper.model.names import listing
from pd_hyper.model.rows import Array
from pd_hyper.model.source import Source


class Operator(NamedTuple):
    # The name of pandas' method, which takes ``fill_value``.
    name: str
    function: Callable[..., Any]
    # The ufunc that gives the same on NumPy values, if there is one, and on which dtypes it does.
    ufunc: np.ufunc | None = None
    takes: str = NUMBERS
    # Whether the result's dtype may widen where the divisor is zero.
    divides: bool = False
    is_logical: bool = False
    # Whether pandas leaves it to NumPy.
    is_ufunc: bool = False


ADD = Operator("add", operator.add, np.add)
SUB = Operator("sub", operator.sub, np.subtract)
MUL = Operator("mul", operator.mul, np.multiply)
DIV = Operator("div", operator.truediv, np.true_divide)
FLOORDIV = Operator("floordiv", operator.floordiv, np.floor_divide, DOUBLES, divides=True)
MOD = Operator("mod", operator.mod, np.remainder, DOUBLES, divides=True)
POW = Operator("pow", operator.pow, np.power, DOUBLES)
EQ = Operator("eq", operator.eq, np.equal)
NE = Operator("ne", operator.ne, np.not_equal)
LT = Operator("lt", operator.lt, np.less)
LE = Operator("le", operator.le, np.less_equal)
GT = Operator("gt", operator.gt, np.greater)
GE = Operator("ge", operator.ge, np.greater_equal)
AND = Operator("&", operator.and_, np.bitwise_and, BOOLEANS, is_logical=True)
OR = Operator("|", operator.or_, np.bitwise_or, BOOLEANS, is_logical=True)
XOR = Operator("^", operator.xor, np.bitwise_xor, BOOLEANS, is_logical=True)
NEG = Operator("-", operator.neg, np.negative)
POS = Operator("+", operator.pos)
ABS = Operator("abs", operator.abs, np.absolute)
INVERT = Operator("~", operator.invert, np.invert, BOOLEANS)

_COMPARISONS = (EQ, NE, LT, LE, GT, GE)
# Unlike these, a power or a logical operator may have a value though an operand has none.
_MISSING_STAYS = frozenset((ADD, SUB, MUL, DIV, *_COMPARISONS))
_BY_UFUNC = {
    each.ufunc: each
    for each in (ADD, SUB, MUL, DIV, FLOORDIV, MOD, POW, AND, OR, XOR, NEG, ABS, *_COMPARISONS)
}


def operator_of(ufunc: np.ufunc, output: int, options: dict[str, Any]) -> Operator:
    """One of the results of ``ufunc``."""
    named = partial(Operator, ufunc.__name__, is_ufunc=True)
    if ufunc.nout > 1:
        return named(partial(_output, ufunc, output, options), divides=ufunc is np.divmod)
    if options:
        return named(partial(ufunc, **options))
    is_logical = ufunc in (np.logical_and, np.logical_or, np.logical_xor)
    return _BY_UFUNC.get(ufunc) or named(ufunc, ufunc, is_logical=is_logical)


def _output(ufunc: np.ufunc, output: int, options: dict[str, Any], *arguments: Any) -> Any:
    return ufunc(*arguments, **options)[output]


class _Operand:
    """Stands for the next frame among a calculation's arguments."""


class Calculation(NamedTuple):
    operator: Operator
    # Constants, and ``_Operand`` in the place of each frame.
    arguments: Sequence[Any]
    fill_value: Any

    def _arguments(self, operands: Sequence[Any]) -> list[Any]:
        given = iter(operands)
        return [next(given) if each is _Operand else each for each in self.arguments]

    def with_pandas(self, *operands: Pandas) -> Pandas:
        arguments = self._arguments(operands)
        if len(operands) == 1:
            arguments = [
                each if each is operands[0] else for_columns(each, operands[0])
                for each in arguments
            ]
        if self.fill_value is None:
            return self.operator.function(*arguments)
        left, right = arguments
        if left is operands[0]:
            return getattr(left, self.operator.name)(right, fill_value=self.fill_value)
        return getattr(right, f"r{self.operator.name}")(left, fill_value=self.fill_value)

    def with_numpy(self, *operands: Array, out: Array) -> Array:
        assert self.operator.ufunc is not None
        return self.operator.ufunc(*self._arguments(operands), out=out)

    def shortcut(self) -> Elementwise | None:
        operator, constants = self.operator, [it for it in self.arguments if it is not _Operand]
        if operator.ufunc is None or self.fill_value is not None:
            return None
        if constants and (operator.takes == BOOLEANS or {*map(type, constants)} - {int, float}):
            return None
        takes_nullable = operator in _MISSING_STAYS and all(each == each for each in constants)
        weight = 1 if operator.is_ufunc or operator.takes == DOUBLES or operator is DIV else LIGHT
        return Elementwise(self.with_numpy, [operator.takes] * 2, True, takes_nullable, weight)

    def varies(self, *dtypes: Any) -> bool:
        if self.operator in _COMPARISONS:
            return False
        divisor = self.arguments[-1]
        if self.operator.divides and all(map(_may_widen_in_division, dtypes)):
            return not (isinstance(divisor, int | float) and divisor != 0)
        if self.operator.is_ufunc and any(map(_goes_through_numpy, dtypes)):
            return True
        return any(each == np.object_ for each in dtypes)


def _may_widen_in_division(dtype: Any) -> bool:
    """pandas gives float64 only if a divisor is zero, or a duration is missing."""
    return dtype.kind in "iubm" or dtype in (np.float32, np.float16)


def _goes_through_numpy(dtype: Any) -> bool:
    """A ufunc gets floats from these integers only if one is missing."""
    return isinstance(dtype, pd.ArrowDtype) and dtype.kind in "iu"


def calculate(operator: Operator, arguments: Sequence[Any], fill_value: Any = None) -> Source:
    """``operator`` on arguments that are sources or constants. At most two are sources."""
    sources = [each for each in arguments if isinstance(each, Source)]
    if len(sources) > 2:
        raise ArgumentError(f"{operator.name} takes at most two frames, not {len(sources)}.")
    attrs = _attrs_after(operator, arguments, sources)
    if len(sources) == 2:
        sources = _with_all_columns(sources, operator)
        sources = aligned(sources[0], sources[1], Purpose(operator.name, operator.is_logical))
    template = [_Operand if isinstance(each, Source) else _plain(each) for each in arguments]
    calculation = Calculation(operator, template, fill_value)
    formula = Formula(
        operator.name, calculation.with_pandas, shortcut=calculation.shortcut(), attrs=attrs
    )
    return columnwise(sources, formula, calculation.varies)


def _attrs_after(
    operator: Operator, arguments: Sequence[Any], sources: Sequence[Source]
) -> dict[Hashable, Any] | None:
    """The result's attrs, unless they stay. Sums keep a unit, and so does scaling by a number."""
    first = sources[0]
    if "units" not in (first.block if isinstance(first, MemorySource) else first.outline).attrs:
        return None
    if operator in (ADD, SUB, *_COMPARISONS):
        require_same_units([source.outline for source in sources], operator.name)
    is_scaled = len(sources) == 1 and (
        operator is MUL or (operator is DIV and arguments[0] is first)
    )
    keeps_units = is_scaled or operator in (ADD, SUB, MOD, NEG, POS, ABS)
    return None if keeps_units else first.outline.unitless_attrs()


def _plain(constant: Any) -> Any:
    """As in pandas, a NumPy number does not widen a column's dtype."""
    return (
        constant.item()
        if isinstance(constant, np.generic) and constant.dtype.kind in "iuf"
        else constant
    )


def _with_all_columns(sources: Sequence[Source], operator: Operator) -> list[Source]:
    labels = [columns_of(source) for source in sources if not is_series(source)]
    if len(labels) < 2 or labels[0].equals(labels[1]):
        return list(sources)
    if labels[0].nlevels != labels[1].nlevels:
        raise SchemaError(
            f"{operator.name} matches columns by label, but these have {labels[0].nlevels} and "
            f"{labels[1].nlevels} levels: {listing(labels[0], 3)} and {listing(labels[1], 3)}. "
            "Turn the column levels into axes with stack first."
        )
    columns = labels[0].join(labels[1], how="outer")
    absent = Constant(False if operator.is_logical else np.nan)
    return [with_columns(source, columns, absent) for source in sources]
