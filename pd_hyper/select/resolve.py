"""Turning what a user passes to ``sel`` into a filter on one axis."""

import fnmatch
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pd_hyper.errors import ArgumentError, PositionError, UnknownLabelError
from pd_hyper.model.block import empty_array
from pd_hyper.model.filters import AnyOf, Filter, Not, Points, Span, points
from pd_hyper.model.labels import LabelSet, every_category, index_of, is_missing, sort_key
from pd_hyper.model.names import listing, show
from pd_hyper.model.rows import Mask
from pd_hyper.model.scale import is_text, scale_of
from pd_hyper.select.order import by_value, may_be_text, require_clear_slice
from pd_hyper.select.selectors import exclude, like
from pd_hyper.select.times import holds_dates, parse_duration, parse_period, period_spans, zone_of


class Target(NamedTuple):
    """The axis that a selector is for. ``occurring`` may have to read, so call it only at need."""

    name: Hashable
    dtype: Any
    occurring: Callable[[], LabelSet]


class Wanted(NamedTuple):
    """Labels, and periods spelled as text, that were asked for by name and so must occur."""

    labels: Points
    periods: Sequence[tuple[str, Filter]] = ()

    @property
    def filter(self) -> Filter:
        if not self.periods:
            return self.labels
        return AnyOf([self.labels, *(period for _, period in self.periods)])

    def not_among(self, labels: pd.Index, present: Mask) -> "Wanted | None":
        """What is left to find, given which ``labels`` occur and last whether the missing does."""
        match, values = self.labels.match(labels), self.labels.values
        starts = np.asarray(match.starts, np.intp)
        absent = (~present[starts] | (starts == match.stops)).nonzero()[0]
        missing = self.labels.missing and not present[-1]
        periods = [
            (text, period)
            for text, period in self.periods
            if not (period.match(labels).table(len(labels)) & present).any()
        ]
        if not (len(absent) or missing or periods):
            return None
        return Wanted(Points([values[i] for i in absent], missing), periods)

    def as_written(self) -> list[Any]:
        return [*self.labels.values, *(text for text, _ in self.periods)] + [
            None
        ] * self.labels.missing


class Choice(NamedTuple):
    filter: Filter
    wanted: Wanted | None = None
    # Whether it is one label, so that the axis is dropped.
    is_scalar: bool = False


def resolve(selector: Any, target: Target) -> Choice:
    if type(selector) is int or (
        type(selector) is str and target.dtype.kind in "OU" and not _parses_text(target.dtype)
    ):
        label = Points((selector,))
        return Choice(label, Wanted(label), is_scalar=True)
    if isinstance(selector, slice):
        return Choice(_between(selector, target))
    if isinstance(selector, exclude):
        inner = resolve(selector.selector, target)
        return Choice(Not(inner.filter), inner.wanted)
    if isinstance(selector, like):
        labels = target.occurring().labels
        matches = re.compile(fnmatch.translate(selector.pattern)).match
        found = [matches(str(label)) is not None for label in labels.to_numpy(object)]
        return Choice(Points(labels[np.array(found, bool)]))
    if callable(selector):
        return Choice(_passing(selector, target))
    if isinstance(selector, tuple):
        _require_tuple_labels(selector, target)
    elif pd.api.types.is_list_like(selector):
        wanted = _wanted(_as_list(selector, target), target)
        return Choice(wanted.filter, wanted)
    wanted = _wanted([selector[()] if isinstance(selector, np.ndarray) else selector], target)
    return Choice(wanted.filter, wanted, is_scalar=not wanted.periods)


def needs_labels(selector: Any, dtype: Any) -> bool:
    """Whether resolving ``selector`` takes the labels that occur. Such a one keeps its axis."""
    if isinstance(selector, exclude):
        return needs_labels(selector.selector, dtype)
    if isinstance(selector, slice):
        return may_be_text(dtype) or isinstance(dtype, pd.CategoricalDtype)
    return isinstance(selector, like) or callable(selector)


def at_positions(positions: Any, target: Target) -> Choice:
    """The labels at ``positions`` among those that occur."""
    found = target.occurring()
    if type(positions) is int and 0 <= positions < len(found.labels):
        return Choice(Points((found.labels[positions],)), is_scalar=True)
    if isinstance(positions, slice):
        ends = (positions.start, positions.stop, positions.step)
        valid = all(end is None or pd.api.types.is_integer(end) for end in ends) and ends[2] != 0
    else:
        listed = list(positions) if pd.api.types.is_list_like(positions) else [positions]
        valid = not isinstance(positions, tuple) and all(map(pd.api.types.is_integer, listed))
    if not valid:
        raise ArgumentError(
            f"isel takes an integer, a list of them or a slice for {target.name!r}, not "
            f"{positions!r}. To select by label, use sel."
        )
    if isinstance(positions, slice):
        picked = np.arange(*positions.indices(found.size))
    elif outside := [each for each in listed if not -found.size <= each < found.size]:
        raise PositionError(
            f"Axis {target.name!r} has {found.size:,} labels, so there is none at position "
            f"{outside[0]}."
        )
    else:
        picked = np.array(listed, np.intp) % max(found.size, 1)
    is_label = picked < len(found.labels)
    labels = Points(found.labels.take(picked[is_label]), missing=not is_label.all())
    return Choice(labels, is_scalar=pd.api.types.is_integer(positions))


def _value_dtype(dtype: Any) -> Any:
    return dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype


def _parses_text(dtype: Any) -> bool:
    dtype = _value_dtype(dtype)
    return dtype.kind == "m" or holds_dates(dtype)


def _as_list(selector: Any, target: Target) -> Sequence[Any] | pd.Index:
    if isinstance(selector, dict) or getattr(selector, "ndim", 1) != 1:
        raise ArgumentError(
            f"A {type(selector).__name__} cannot select on {target.name!r}. Give a label, a flat "
            "list of labels, a slice or a function."
        )
    if isinstance(selector, range):
        return pd.RangeIndex.from_range(selector)
    if getattr(getattr(selector, "dtype", None), "kind", "O") in "iufmM" and selector.dtype != "f2":
        return pd.Index(selector, copy=True)
    return list(selector)


def _wanted(values: Sequence[Any] | pd.Index, target: Target) -> Wanted:
    if isinstance(values, pd.Index) or not _parses_text(target.dtype):
        return Wanted(points(values))
    dtype = _value_dtype(target.dtype)
    labels, periods = [], []
    for value in values:
        if not isinstance(value, str):
            labels.append(value)
        elif dtype.kind == "m":
            labels.append(parse_duration(target.name, value))
        elif (period := parse_period(target.name, value)).freq == getattr(dtype, "freq", None):
            labels.append(period)
        else:
            spans = AnyOf(period_spans(target.name, value, dtype))
            periods.append((value, _by_value(spans, target.dtype)))
    return Wanted(points(labels), periods)


def _by_value(condition: Filter, dtype: Any) -> Filter:
    """``condition`` on a categorical's values, whose own order is that of its categories."""
    if not isinstance(dtype, pd.CategoricalDtype):
        return condition
    values = by_value(every_category(dtype))
    return Points(values[condition.match(values).table(len(values))[:-1]])


def _require_tuple_labels(selector: tuple[Any, ...], target: Target) -> None:
    if _value_dtype(target.dtype) == np.dtype(object) and any(
        isinstance(label, tuple) for label in target.occurring().labels
    ):
        return
    as_slice = f", or slice{selector!r} for a range" if len(selector) == 2 else ", or a slice"
    raise ArgumentError(
        f"A tuple is not a selector, and the labels of {target.name!r} are not tuples. "
        f"Use the list {list(selector)!r} for those labels{as_slice}."
    )


def _passing(function: Callable[[pd.Index], Any], target: Target) -> Filter:
    found = target.occurring()
    answer = function(found.with_missing().rename(target.name).copy(deep=True))
    is_flat = pd.api.types.is_list_like(answer) and getattr(answer, "ndim", 1) == 1
    mask = pd.array(answer) if is_flat else None
    if mask is None or len(mask) != found.size or (len(mask) and mask.dtype.kind != "b"):
        raise ArgumentError(
            f"The function that selects on {target.name!r} gets an Index of its {found.size:,} "
            "labels, and must return one boolean for each, as `lambda c: c % 10 == 0` does."
        )
    passes = mask.to_numpy(bool, na_value=False)
    labels = found.labels[passes[: len(found.labels)]]
    return Points(labels, missing=found.has_missing and bool(passes[-1]))


def _between(selector: slice, target: Target) -> Filter:
    if selector.step is not None:
        raise ArgumentError(
            f"A slice of labels has no step. For every nth label use isel({{{target.name!r}: "
            f"slice(None, None, {selector.step!r})}}), or select with a function."
        )
    dtype = target.dtype
    span = _span(selector.start, selector.stop, target)
    ends = [end for end in span[:2] if end is not None]
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        scale = scale_of(index_of(empty_array(dtype)))
        unknown = [end for end in ends if scale.mark_of(end) is None]
        if not unknown:
            return span
        if is_text(dtype.categories) or not dtype.categories.is_monotonic_increasing:
            raise UnknownLabelError(
                f"{show(unknown[0])} has no place in the order of axis {target.name!r}, which is "
                f"{listing(dtype.categories)}."
            )
    if needs_labels(selector, dtype):
        labels = by_value(target.occurring().labels)
        _require_comparable(ends, labels, target)
        if is_text(labels):
            require_clear_slice(target.name, labels, span)
    elif not all(type(end) is int for end in ends) or dtype.kind not in "iuf":
        _require_comparable(ends, index_of(empty_array(dtype)), target)
    return _by_value(span, dtype)


def _span(low: Any, high: Any, target: Target) -> Span:
    dtype, includes_high = _value_dtype(target.dtype), True
    if dtype.kind == "m":
        low, high = (
            parse_duration(target.name, end) if isinstance(end, str) else end for end in (low, high)
        )
    elif holds_dates(dtype):
        if isinstance(low, str):
            low = period_spans(target.name, low, dtype)[0].low
        if isinstance(high, str):
            _, high, _, includes_high = period_spans(target.name, high, dtype)[-1]
    return Span(low, high, includes_high=includes_high)


def _require_comparable(ends: Sequence[Any], labels: pd.Index, target: Target) -> None:
    for end in ends:
        if labels.dtype == object and not is_text(labels):
            kinds = {sort_key(label)[0] for label in labels}
            comparable = kinds <= {sort_key(end)[0]}
        else:
            comparable = scale_of(labels).mark_of(end) is not None
        if is_missing(end) or not comparable:
            zone = zone_of(labels.dtype)
            hint = f" Give times with a zone, such as {zone}, or as text." if zone else ""
            raise ArgumentError(
                f"{show(end)} ({type(end).__name__}) cannot end a slice of {target.name!r}: it "
                f"does not compare with all of its labels, of dtype {target.dtype}.{hint}"
            )
