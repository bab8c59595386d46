"""Checking that the labels asked for occur, and saying what was meant if they do not."""

import datetime as dt
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pd_hyper.engine.collect import labels_of, stream
from pd_hyper.errors import UnknownLabelError
from pd_hyper.model.block import Block
from pd_hyper.model.labels import LabelSet
from pd_hyper.model.names import listing, public_names, show
from pd_hyper.model.scale import is_text, scale_of
from pd_hyper.model.source import Request, Source
from pd_hyper.select.find import take_matching
from pd_hyper.select.order import by_value
from pd_hyper.select.resolve import Wanted
from pd_hyper.select.times import zone_of

_SHOWN = 12
# Comparing text with every label is slow, and only a hint depends on it.
_MOST_COMPARED = 20_000


def require_among(name: Hashable, wanted: Wanted, found: LabelSet) -> None:
    if len(wanted.labels.values) == 1 and not wanted.labels.missing and not wanted.periods:
        place = scale_of(found.labels).locate(wanted.labels.values[0])
        if place is not None and place[0] < place[1]:
            return
    present = np.ones(len(found.labels) + 1, bool)
    present[-1] = found.has_missing
    absent = wanted.not_among(found.labels, present)
    if absent is not None:
        raise UnknownLabelError(_message(name, absent.as_written(), found))


def require_in_source(source: Source, wanted: Sequence[tuple[int, Wanted]]) -> None:
    for axis, labels in wanted:
        _require_on_axis(source, axis, labels)


def _require_on_axis(source: Source, axis: int, wanted: Wanted) -> None:
    """Read keys, from the blocks that could hold the labels, until each has been seen."""
    request = Request(columns=(), on_axes=((axis, wanted.filter),))
    for block in _first_block_then_all(source, request):
        level = take_matching(request.on_axes, None, block).keys.levels[axis]
        left = wanted.not_among(level.labels, level.present)
        if left is None:
            return
        wanted = left
    require_among(public_names(source.names)[axis], wanted, labels_of(source, [axis])[0])


def _first_block_then_all(source: Source, request: Request) -> Iterator[Block]:
    """The first mostly has what is sought, and threads would read ahead of it."""
    for part in source.scan(request._replace(part_size=0)).parts[:1]:
        yield part()
    yield from stream(source, request)


def _message(name: Hashable, absent: list[Any], found: LabelSet) -> str:
    what = f"label {show(absent[0])}" if len(absent) == 1 else f"labels {listing(absent)}"
    labels = by_value(found.labels)
    if found.size <= _SHOWN:
        valid = f"Its labels are {listing([*found.labels, *[None] * found.has_missing])}."
    elif nearest := _nearest(absent[0], labels):
        valid = f"The nearest of its {found.size:,} labels are {listing(nearest)}."
    else:
        valid = f"Its labels are {listing(found.labels)}."
    return f"No row has the {what} on axis {name!r}. {valid}{_hint(absent[0], labels)}"


def _nearest(value: Any, labels: pd.Index) -> list[Any]:
    if value is None:
        return []
    if is_text(labels) and len(labels) <= _MOST_COMPARED:
        import difflib

        close = difflib.get_close_matches(str(value), labels.tolist(), n=4)
        if close:
            return close
    place = scale_of(labels).locate(value)
    return list(labels[max(place[0] - 2, 0) : place[0] + 2]) if place else []


def _hint(value: Any, labels: pd.Index) -> str:
    if value is None:
        return ""
    spelled = str(value).strip().casefold()
    for label in labels[:_MOST_COMPARED]:
        if str(label).strip().casefold() == spelled:
            kind = "text" if isinstance(label, str) else type(label).__name__
            return f" Did you mean {show(label)} ({kind})?"
    if isinstance(value, bool | np.bool_) and labels.dtype.kind != "b":
        return " Booleans are labels here, not a mask: to apply a mask, use filter."
    if isinstance(value, str) and labels.dtype.kind in "iuf":
        return " They are numbers, not text: leave out the quotes."
    if isinstance(value, dt.datetime) and (value.tzinfo is None) != (zone_of(labels.dtype) is None):
        return (
            f" Their time zone is {zone_of(labels.dtype)}, and that of the label asked for differs."
        )
    if labels.dtype.kind in "fmM" and not isinstance(value, str):
        return f" For the nearest row of each curve, use ph.near({show(value)})."
    if isinstance(value, str) and is_text(labels) and any(sign in value for sign in "*?"):
        return f" For a pattern, use ph.like({value!r})."
    return ""
