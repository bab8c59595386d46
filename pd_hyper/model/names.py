"""Finding axes and columns by name."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pd_hyper.errors import AmbiguousAxisError, ArgumentError, UnknownAxisError, UnknownColumnError

Names: TypeAlias = tuple[Hashable, ...]

_FEW_COLUMNS = 16


def public_names(names: Sequence[Hashable]) -> Names:
    """The names that levels answer to: an unnamed one is ``level_0``, ``level_1``, ..."""
    return tuple([f"level_{i}" if name is None else name for i, name in enumerate(names)])


def find_axis(names: Names, name: Hashable, others: Sequence[Hashable] = ()) -> int:
    """The position of the axis ``name``. A message also offers ``others``."""
    if not pd.api.types.is_hashable(name):
        first = public_names(names)[0]
        raise ArgumentError(f"Expected the name of one axis, such as {first!r}, not {name!r}.")
    try:
        names = public_names(names) if None in names else names
        count = names.count(name)
    except TypeError:
        raise ArgumentError(
            f"Cannot look for {name!r} among the axes {listing(names)}: pd.NA is no name, since "
            "it equals nothing. Rename such a level with rename_axis."
        ) from None
    if count == 1:
        return names.index(name)
    if count:
        raise AmbiguousAxisError(
            f"{count} levels are named {name!r}. Give them distinct names with rename_axis first."
        )
    valid = [*names, *others]
    hint = suggestion(name, valid)
    if isinstance(name, int):
        hint = " An integer is a name here, never a position."
    raise UnknownAxisError(f"There is no axis {name!r}. The axes are {listing(valid)}.{hint}")


def find_axes(names: Names, wanted: Any) -> tuple[int, ...]:
    """The positions of one axis or of a list of them."""
    several = pd.api.types.is_list_like(wanted) and not (
        isinstance(wanted, tuple) and wanted in names
    )
    wanted = list(wanted) if several else [wanted]
    axes = tuple([find_axis(names, name) for name in wanted])
    if len(set(axes)) < len(axes):
        raise ArgumentError(f"An axis is named twice in {wanted!r}. Name each one once.")
    return axes


def find_columns(columns: pd.Index, name: Hashable) -> list[int]:
    """The positions of the columns that ``frame[name]`` would give."""
    if type(name) is str and len(columns) <= _FEW_COLUMNS and type(columns.dtype) is pd.StringDtype:
        # A store's labels are new at every open, and a look-up would first build a hash table.
        places = [
            at for at, label in enumerate(columns.tolist()) if label is not pd.NA and label == name
        ]
        if places:
            return places
    try:
        found = columns.get_loc(name)
    except (KeyError, TypeError, pd.errors.InvalidIndexError):
        raise UnknownColumnError(
            f"There is no column {name!r}. The columns are {listing(columns)}."
            + suggestion(name, columns)
        ) from None
    return [found] if isinstance(found, int) else np.arange(len(columns))[found].ravel().tolist()


def listing(items: Sequence[Any] | pd.Index, most: int = 12) -> str:
    """Some items for a message: ``'a', 'b', ... (40 in all)``."""
    shown = ", ".join(show(item) for item in items[:most]) or "none"
    return shown if len(items) <= most else f"{shown}, ... ({len(items):,} in all)"


def show(label: Any) -> str:
    """A label as a user would type it."""
    if isinstance(label, pd.Timestamp | pd.Timedelta | pd.Period | pd.Interval | np.number):
        return str(label)
    return repr(label.item() if isinstance(label, np.generic) else label)


def suggestion(wrong: Any, valid: Iterable[Any]) -> str:
    import difflib

    by_text = {str(each).casefold(): each for each in valid}
    close = difflib.get_close_matches(str(wrong).casefold(), by_text, n=1)
    return f" Did you mean {show(by_text[close[0]])}?" if close else ""
