"""pandas' own methods as NumPy does them on plain floats. Each gives ``None`` where it cannot."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pd_hyper.compute.combine.elementwise import BOOLEANS, DOUBLES, FLOATS, LIGHT, Elementwise, into
from pd_hyper.model.internals import Array
from pd_hyper.model.labels import EXACT_IN_FLOAT
from pd_hyper.model.source import Source

_MOST_COMPARED = 8
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def _holding(value: Any) -> str:
    """The floats that hold ``value`` exactly. pandas widens the others."""
    if type(value) is not float and not (type(value) is int and abs(value) <= EXACT_IN_FLOAT):
        return ""
    is_single = abs(value) <= _LARGEST_SINGLE and float(np.float32(value)) == value
    return FLOATS if is_single or value != value else DOUBLES


def where(other: Any) -> Elementwise | None:
    return _putting(_where, other, BOOLEANS)


def fillna(value: Any) -> Elementwise | None:
    return _putting(_fillna, value)


def clip(side: str, bound: Any) -> Elementwise | None:
    return _putting(partial(_clip, np.less if side == "lower" else np.greater), bound)


def _putting(function: Callable[..., Array], other: Any, *masks: str) -> Elementwise | None:
    """``function(values, *masks, other)``, where ``other`` is one number or a last operand."""
    if isinstance(other, Source):
        return Elementwise(function, (DOUBLES, *masks, DOUBLES))
    takes = _holding(other)
    return Elementwise(partial(function, other=other), (takes, *masks)) if takes else None


def _where(values: Array, condition: Array, other: Any, out: Array) -> Array:
    return into(out, np.where(condition, values, other))


def _fillna(values: Array, other: Any, out: Array) -> Array:
    return _where(values, values == values, other, out)


def _clip(beyond: np.ufunc, values: Array, other: Any, out: Array) -> Array:
    return into(out, np.where(beyond(values, other), other, values))


def method(name: str, argument: Any = None) -> Elementwise | None:
    """One of the methods that take one argument, or none."""
    match name:
        case "isna":
            return Elementwise(np.isnan, (FLOATS,), weight=LIGHT)
        case "notna":
            return Elementwise(_notna, (FLOATS,), weight=LIGHT)
        case "round" if type(argument) is int:
            return Elementwise(partial(_round, argument), (FLOATS,))
        case "astype" if argument is np.float32 or (type(argument), argument) == (str, "float32"):
            return Elementwise(_to_single, (DOUBLES,), weight=LIGHT)
        case "isin" if 0 < len(argument) <= _MOST_COMPARED and all(map(_is_number, argument)):
            return Elementwise(partial(_isin, argument), (DOUBLES,))
    return None


def _is_number(value: Any) -> bool:
    return bool(_holding(value)) and value == value


def _notna(values: Array, out: Array) -> Array:
    return np.equal(values, values, out=out)


def _round(decimals: int, values: Array, out: Array) -> Array:
    return into(out, values.round(decimals))


def _to_single(values: Array, out: Array) -> Array:
    return values.astype(np.float32) if out is None else into(out, values)


def _isin(wanted: list[float], values: Array, out: Array) -> Array:
    found = np.equal(values, wanted[0], out=out)
    for value in wanted[1:]:
        found |= values == value
    return found
