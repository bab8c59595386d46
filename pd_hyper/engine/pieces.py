"""Cutting several sources at the same keys, so that rows which belong together meet in one piece.

A store's manifest, or else one pass over the keys, gives each part's lowest and highest labels.
With those the parts of all sources are regrouped as the blocks of one store are.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from pd_hyper import settings
from pd_hyper.engine import stored
from pd_hyper.engine.execute import run
from pd_hyper.engine.memory import Held, MemorySource
from pd_hyper.engine.regroup import Cut, Part, whole_parts
from pd_hyper.engine.step import Derived
from pd_hyper.model.assembly import concat_blocks
from pd_hyper.model.block import Block
from pd_hyper.model.cutting import cut_offsets
from pd_hyper.model.filters import Bounds
from pd_hyper.model.keys import Axes
from pd_hyper.model.labels import unite
from pd_hyper.model.source import Request, Scan, Source

# Up to this many parts' worth of rows, one piece is quicker than a pass over the keys.
_FEW_PARTS = 4
# If cutting would read the rows more often than this, the sources are sorted too differently.
_MOST_READINGS = 4
# One piece takes about this many times a side's bytes: its parts, their join, and the result.
_WORKING_COPIES = 4


# The numbers of a scan's parts that have rows, and their bounds on each axis.
Extents: TypeAlias = tuple[list[int], list[Bounds]]


class Side(NamedTuple):
    """A source, what to ask of it, and its axes to cut by. Those have one dtype on all sides."""

    source: Source
    request: Request
    axes: Axes


class Piece(NamedTuple):
    """A range of keys: a part of each side that has rows there, by the side's number.

    If there are several pieces, every part has a rank.
    """

    parts: dict[int, Callable[[], Block]]
    rows: int


def pieces(sides: Sequence[Side]) -> list[Piece]:
    """Pieces in key order. Rows that agree on the sides' axes are in the same piece."""
    row_bytes = max(side.source.layout.row_bytes(side.request.columns) for side in sides)
    target_rows = max(stored.rows_per_part(row_bytes), 1)
    is_uncut = _hold_little_more(sides)
    if is_uncut:
        scans = [source.scan(request._replace(whole=None)) for source, request, _ in sides]
    else:
        scans = [_scan(side, target_rows) for side in sides]
    total = sum(sum(scan.rows) for scan in scans)
    found = None
    if sides[0].axes and total > _FEW_PARTS * target_rows and not is_uncut:
        found = _cut(sides, scans, target_rows * min(len(sides), 2))
    if found is None or (len(found) > 1 and _rereads(found, total, row_bytes)):
        parts = {at: partial(_joined, scan.parts) for at, scan in enumerate(scans) if scan.parts}
        found = [Piece(dict(parts), total)]
    settings.check_fits(max(piece.rows for piece in found) * row_bytes, stored.HELD_TOGETHER)
    return found


def _hold_little_more(sides: Sequence[Side]) -> bool:
    """Whether a side in memory is as large as the rest, which then need not be cut."""
    held = stored_bytes = 0
    for source, request, _ in sides:
        rows = source.known_length()
        if rows is None:
            return False
        if isinstance(source, MemorySource):
            held += rows * source.layout.row_bytes()
        else:
            stored_bytes += rows * source.outline.row_bytes(request.columns)
    return stored_bytes <= held and settings.fits(_WORKING_COPIES * held)


def _rereads(found: Sequence[Piece], total: int, row_bytes: int) -> bool:
    """Whether the pieces overlap so much that holding everything is the better way."""
    readings = sum(piece.rows for piece in found) / total
    return readings > _MOST_READINGS and (
        settings.fits(total * row_bytes) or readings > _MOST_READINGS**2
    )


def _scan(side: Side, target_rows: int) -> Scan:
    source, request, axes = side
    if not isinstance(source, MemorySource) or not axes or len(source.block) <= target_rows:
        return source.scan(request._replace(part_size=0, whole=None))
    block = source.block.narrowed(request.columns)
    block = block.ranked(np.arange(len(block))).sorted(axes)
    cuts = cut_offsets(block.keys, axes, target_rows).tolist()
    parts = [block.take(rows).lightened() for rows in map(slice, cuts, cuts[1:])]
    return Scan(list(map(Held, parts)), list(map(len, parts)), counted=True)


def _cut(sides: Sequence[Side], scans: Sequence[Scan], target_rows: int) -> list[Piece] | None:
    places, by_side = [], []
    for at, (side, scan) in enumerate(zip(sides, scans, strict=True)):
        numbers, bounds = _from_manifest(side, scan) or _from_keys(side, scan, target_rows)
        if numbers:
            places += [(at, number) for number in numbers]
            by_side.append(bounds)
    if not places:
        return None
    by_axis = list(enumerate(map(_united, zip(*by_side, strict=True))))
    rows = np.array([scans[at].rows[number] for at, number in places])
    ranges = whole_parts(np.arange(len(rows)), rows, by_axis, target_rows)
    return [_piece(sides, scans, [places[i] for i in each.blocks], each) for each in ranges]


def _from_manifest(side: Side, scan: Scan) -> Extents | None:
    """The bounds of parts that are a store's blocks, with the labels that they have there."""
    source, request = side.source, side.request._replace(part_size=0, whole=None)
    while isinstance(source, Derived) and source.keeps_keys:
        request = source.pushed(request)
        source = source.upstream
    if not isinstance(source, stored.StoredSource) or request.whole is not None:
        return None
    blocks, found = source.blocks_for(request), []
    for bounds in map(source.axis_bounds, side.axes):
        if bounds is None or len(blocks) != len(scan.parts) or (bounds.low[blocks] < 0).any():
            return None
        low, high, has_missing = (each[blocks] for each in bounds[1:4])
        found.append(Bounds(bounds.labels, low, high, has_missing))
    return list(range(len(blocks))), found


def _from_keys(side: Side, scan: Scan, target_rows: int) -> Extents:
    tasks = [partial(_ends, part, side.axes) for part in _key_parts(side, scan, target_rows)]
    found = {number: ends for number, ends in enumerate(run(tasks)) if ends}
    return list(found), list(map(_united, zip(*found.values(), strict=True)))


def _key_parts(side: Side, scan: Scan, target_rows: int) -> Sequence[Callable[[], Block]]:
    """The parts of ``scan`` without their values, if the source cuts those the same way."""
    if isinstance(side.source, MemorySource) or side.request.columns == ():
        return scan.parts
    keys = _scan(side._replace(request=side.request._replace(columns=())), target_rows)
    return keys.parts if list(keys.rows) == list(scan.rows) else scan.parts


def _ends(part: Callable[[], Block], axes: Axes) -> list[Bounds]:
    """The bounds of one part on each axis; none if it has no rows."""
    keys, found = part().keys, []
    for axis in axes if len(keys) else ():
        labels, has_missing = keys.levels[axis].occurring()
        ends = labels[[0, -1]] if len(labels) > 2 else labels
        found.append(
            Bounds(ends, np.array([0]), np.array([len(ends) - 1]), np.array([has_missing]))
        )
    return found


def _united(bounds: Sequence[Bounds]) -> Bounds:
    """The bounds of all their parts, one after another, on one set of labels."""
    labels, new_codes = unite([each.labels for each in bounds])
    lows, highs = [], []
    for each, codes in zip(bounds, new_codes, strict=True):
        codes = np.arange(len(labels)) if codes is None else codes
        # The last entry serves a part that has only the missing label.
        lows.append(np.append(codes, len(labels))[each.low])
        highs.append(np.append(codes, -1)[each.high])
    missing = np.concatenate([each.has_missing for each in bounds])
    return Bounds(labels, np.concatenate(lows), np.concatenate(highs), missing)


def _piece(
    sides: Sequence[Side], scans: Sequence[Scan], places: Sequence[tuple[int, int]], keys: Part
) -> Piece:
    by_side: dict[int, list[Callable[[], Block]]] = {}
    for at, number in places:
        axes = sides[at].axes
        own = keys._replace(start=_moved(keys.start, axes), stop=_moved(keys.stop, axes))
        by_side.setdefault(at, []).append(partial(_trimmed, scans[at].parts[number], number, own))
    return Piece({at: partial(_joined, parts) for at, parts in by_side.items()}, keys.rows)


def _moved(cut: Cut | None, axes: Axes) -> Cut | None:
    return None if cut is None else tuple((axes[place], label) for place, label in cut)


def _trimmed(part: Callable[[], Block], number: int, keys: Part) -> Block:
    return keys.trim(numbered(part(), number))


def numbered(block: Block, number: int) -> Block:
    """Part ``number`` of a scan, with a rank even if the scan is in the frame's order."""
    if block.rank is not None:
        return block
    return block.ranked(np.arange(len(block)) + (number << stored.ROW_BITS))


def _joined(parts: Sequence[Callable[[], Block]]) -> Block:
    return concat_blocks(list(run(parts, local=True)))
