"""pandas' own methods that change values in place of others: where, fillna, clip, astype."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pd_hyper.compute import holes
from pd_hyper.compute.arguments import one_of, whole_number
from pd_hyper.compute.combine import on_floats
from pd_hyper.compute.combine.alignment import onto
from pd_hyper.compute.combine.arrangement import Constant
from pd_hyper.compute.combine.columnwise import (
    Formula,
    columns_of,
    columnwise,
    is_series,
    with_columns,
)
from pd_hyper.compute.combine.operands import PerColumn, for_columns
from pd_hyper.compute.combine.spreading import Purpose
from pd_hyper.engine.collect import collect
from pd_hyper.engine.deferred import Deferred
from pd_hyper.engine.memory import MemorySource
from pd_hyper.engine.step import Step, apply
from pd_hyper.errors import ArgumentError, ColumnTypeError
from pd_hyper.model import internals
from pd_hyper.model import rows as row_sets
from pd_hyper.model.block import Block
from pd_hyper.model.internals import Pandas
from pd_hyper.model.lossless import same_dtype
from pd_hyper.model.names import find_columns
from pd_hyper.model.source import Request, Source


def where(source: Source, condition: Source, other: Any, verb: str) -> Source:
    """The values where ``condition`` is true, and ``other`` elsewhere."""
    condition = _like(source, condition, Constant(False), verb)
    formula = Formula(verb, _where, shortcut=on_floats.where(other))
    return _replaced(source, [condition], other, formula)


def require_mask(condition: Source, verb: str) -> None:
    dtypes = [each for each in condition.outline.dtypes if not pd.api.types.is_bool_dtype(each)]
    if dtypes:
        raise ColumnTypeError(
            f"{verb} needs a condition of booleans, such as hf.voltage > 4, not of {dtypes[0]}."
        )


def _plain_mask(mask: Pandas) -> Pandas:
    """NumPy booleans, with False for a missing value."""
    if all(each == np.bool_ for each in internals.column_dtypes(mask)):
        return mask
    return mask.astype("boolean").fillna(False).astype(bool)


def _where(values: Pandas, condition: Pandas, other: Any) -> Pandas:
    condition = _plain_mask(condition)
    if other is np.nan:
        return values.where(condition)
    if isinstance(other, pd.Series) and values.ndim == 2:
        return values.where(condition, other, axis=1)
    return values.where(condition, _only_used(other, condition, values))


def _only_used(other: Any, condition: Pandas, values: Pandas) -> Any:
    """``other`` with zeros in place of the floats that are not used.

    pandas would let them decide whether integers become floats, differently in each part.
    """
    if not isinstance(other, pd.Series | pd.DataFrame):
        return other
    pairs = zip(*map(internals.column_dtypes, (values, other)), strict=True)
    mixed = np.array([mine.kind in "iu" and theirs.kind == "f" for mine, theirs in pairs], bool)
    return other.mask(condition.to_numpy() & mixed, 0) if mixed.any() else other


def fillna(source: Source, value: Any) -> Source:
    if value is None:
        raise ArgumentError("fillna needs a value. To carry values along an axis, use ffill(axis).")
    if isinstance(value, Mapping):
        return by_label(source, "fillna", value, _fill_varies(value.values()))
    formula = Formula("fillna", _fillna, shortcut=on_floats.fillna(value))
    return _replaced(source, [], value, formula, _can_be_missing)


def _fillna(values: Pandas, other: Any) -> Pandas:
    return values.fillna(other)


def _can_be_missing(dtype: Any) -> bool:
    return not (isinstance(dtype, np.dtype) and dtype.kind in "biu")


def _fill_varies(values: Any) -> Callable[[Any], bool]:
    fills = list(values)
    return lambda dtype: _can_be_missing(dtype) and not all(_holds(dtype, each) for each in fills)


def clip(source: Source, lower: Any, upper: Any) -> Source:
    if all(pd.api.types.is_number(each) for each in (lower, upper)) and lower > upper:
        lower, upper = upper, lower
    for side, bound in (("lower", lower), ("upper", upper)):
        if bound is not None:
            formula = Formula("clip", partial(_clip, side), shortcut=on_floats.clip(side, bound))
            source = _replaced(source, [], bound, formula)
    return source


def _clip(side: str, values: Pandas, bound: Any) -> Pandas:
    if isinstance(bound, pd.Series) and values.ndim == 2:
        return values.clip(**{side: bound}, axis=1)
    if isinstance(bound, pd.Series | pd.DataFrame):
        beyond = values < bound if side == "lower" else values > bound
        return _where(values, ~_plain_mask(beyond), bound)
    return values.clip(**{side: bound})


def _replaced(
    source: Source,
    masks: Sequence[Source],
    other: Any,
    formula: Formula,
    may_change: Callable[[Any], bool] = lambda dtype: True,
) -> Source:
    """``formula.function(values, *masks, other)``, which puts ``other`` in the place of values."""
    others = [(mask, Purpose(formula.verb, masks=True)) for mask in masks]
    if isinstance(other, Source):
        others.append((_like(source, other, Constant(np.nan), formula.verb), Purpose(formula.verb)))
    else:
        formula = formula._replace(function=partial(_with_constant, formula.function, other))

    def varies(dtype: Any, *dtypes: Any) -> bool:
        if isinstance(other, Source):
            return may_change(dtype) and not _holds_all(dtype, dtypes[-1])
        fills = other.values.tolist() if isinstance(other, PerColumn) else [other]
        return may_change(dtype) and not all(_holds(dtype, each) for each in fills)

    return columnwise(onto(source, others), formula._replace(keeps_values=True), varies)


def _with_constant(function: Callable[..., Pandas], other: Any, *operands: Pandas) -> Pandas:
    return function(*operands, for_columns(other, operands[0]))


def _holds(dtype: Any, value: Any) -> bool:
    """Whether pandas is sure to keep ``dtype`` when it puts ``value`` in a column."""
    if dtype == np.object_:
        return value is np.nan
    if not isinstance(dtype, np.dtype):
        return not holes.widens([dtype]) and (value is np.nan or dtype.kind in "biuf")
    if dtype.kind == "f" and isinstance(value, float | int) and not isinstance(value, bool):
        with np.errstate(over="ignore"):
            return bool(value != value or float(dtype.type(value)) == value)
    if dtype.kind in "iu" and type(value) is int:
        return bool(np.iinfo(dtype).min <= value <= np.iinfo(dtype).max)
    return (dtype.kind == "b" and type(value) is bool) or (dtype.kind in "cmM" and value is np.nan)


def _holds_all(dtype: Any, other: Any) -> bool:
    return dtype != np.object_ and same_dtype(dtype, other)


def _like(source: Source, other: Source, absent: Constant, verb: str) -> Source:
    if is_series(source) and not is_series(other):
        raise ArgumentError(f"{verb} on one column takes a Series, not a frame. Choose a column.")
    return with_columns(other, columns_of(source), absent)


def astype(source: Source, dtype: Any) -> Source:
    wanted = dict(dtype) if isinstance(dtype, Mapping | pd.Series) else None
    try:
        targets = list(
            map(pd.api.types.pandas_dtype, [dtype] if wanted is None else wanted.values())
        )
    except TypeError as error:
        raise ArgumentError(
            f"astype needs a dtype or a mapping of columns to dtypes: {error}."
        ) from error
    # Such as categories that are not listed, which come from the values.
    is_open = any(
        getattr(each, "categories", ()) is None or isinstance(each, pd.IntervalDtype)
        for each in targets
    )
    argument = dtype if wanted is None else wanted
    cast = partial(by_label, method="astype", argument=argument, varies=lambda _: is_open)
    result = cast(source)
    if isinstance(source, MemorySource) or not _spells_times(source, targets, wanted):
        return result
    reads = [(source, Request())]
    return Deferred(
        source, result.outline, lambda: cast(MemorySource(collect(source))), reads, settled=False
    )


def _spells_times(source: Source, targets: Sequence[Any], wanted: Mapping[Any, Any] | None) -> bool:
    """Whether times become text. pandas picks one format for a column from all of its values."""
    layout = source.outline
    places: list[Sequence[int]] = [range(len(layout.columns))]
    if wanted is not None:
        places = [find_columns(layout.columns, name) for name in wanted]
    return any(
        isinstance(layout.dtypes[at], np.dtype) and layout.dtypes[at].kind in "mM"
        for target, columns in zip(targets, places, strict=True)
        if target.type in (str, np.str_)
        for at in columns
    )


def by_label(
    source: Source, method: str, argument: Any, varies: Callable[[Any], bool] | None = None
) -> Source:
    """A method of pandas whose one argument may map column labels to values."""
    if isinstance(argument, Mapping):
        columns = columns_of(source)
        for name in argument:
            find_columns(columns, name)
        argument = dict(argument)
    shortcut = on_floats.method(method, argument)
    formula = Formula(method, partial(_call, method, argument), shortcut=shortcut)
    return columnwise([source], formula, varies)


def _call(method: str, argument: Any, values: Pandas) -> Pandas:
    if isinstance(argument, dict) and values.ndim == 1:
        return getattr(values, method)(argument[values.name]) if argument else values
    if isinstance(argument, dict):
        argument = {name: each for name, each in argument.items() if name in values.columns}
    return getattr(values, method)(argument)


def dropna(source: Source, how: str, thresh: int | None, subset: Any) -> Source:
    one_of("how", how, ("any", "all"))
    if thresh is not None:
        thresh = whole_number("thresh", thresh)
    columns = columns_of(source)
    needs: Sequence[int] = range(len(columns))
    if subset is not None:
        names = subset if isinstance(subset, list | set | pd.Index | np.ndarray) else [subset]
        needs = sorted({at for name in names for at in find_columns(columns, name)})
    least = thresh if thresh is not None else len(needs) if how == "any" else 1
    function = partial(_dropna, None if subset is None else columns.take(list(needs)), least)
    return apply(source, Step(function, rows="some", needs=tuple(needs), keeps_values=True))


def _dropna(labels: pd.Index | None, least: int, block: Block) -> Block:
    checked = None if labels is None else block.columns.isin(labels).nonzero()[0].tolist()
    valid = block.narrowed(checked).values.notna().to_numpy(bool)
    valid = np.atleast_2d(valid.T).T
    kept: Any = valid.all(axis=1) if least == valid.shape[1] else valid.sum(axis=1) >= least
    return block if kept.all() else block.take(row_sets.of_mask(kept))
