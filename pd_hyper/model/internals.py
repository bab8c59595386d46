"""The few uses of pandas' private parts, in one place.

The public constructors copy, infer dtypes and rebuild the row index at every step, which costs
more than a whole small verb. The tests hold each function equal to its public counterpart.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas._libs.internals import BlockPlacement
from pandas._libs.sparse import IntIndex
from pandas.core.dtypes.cast import coerce_indexer_dtype, find_common_type, maybe_promote
from pandas.core.dtypes.concat import concat_compat
from pandas.core.indexes.frozen import FrozenList
from pandas.core.internals.blocks import ensure_block_shape, new_block_2d
from pandas.core.internals.managers import (
    BlockManager,
    SingleBlockManager,
    create_block_manager_from_column_arrays,
)

# A column: a NumPy array or a pandas extension array.
Array: TypeAlias = Any
Pandas: TypeAlias = pd.DataFrame | pd.Series
# The positions of some columns, and their values as columns by rows; or one column and its array.
Stack: TypeAlias = tuple[Sequence[int], Array]

_ALWAYS_COPY_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3
# Past this many columns, pandas is much faster with one array per dtype than one per column.
WIDE = 64
MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)
_NUMPY_BACKED = (pd.arrays.DatetimeArray, pd.arrays.TimedeltaArray, pd.Categorical)


def copy_on_write() -> bool:
    return _ALWAYS_COPY_ON_WRITE or pd.options.mode.copy_on_write is True


def view_cache(index: pd.Index) -> dict[Any, Any]:
    """A dict that lives as long as a plain Index, and that its views share."""
    return index._cache.setdefault("pd_hyper", {})  # type: ignore[no-any-return]


def identity(index: pd.MultiIndex) -> object:
    """The token that ``Index.is_`` compares."""
    return index._id


def names_of(index: pd.Index) -> tuple[Any, ...]:
    return tuple(index._names) if isinstance(index, pd.MultiIndex) else (index.name,)


def bare_index(array: Array) -> pd.Index:
    """An unchecked Index on numbers, text, objects or times."""
    is_time = isinstance(array, pd.arrays.DatetimeArray)
    return (pd.DatetimeIndex if is_time else pd.Index)._simple_new(array)


def range_index(length: int) -> pd.RangeIndex:
    return pd.RangeIndex._simple_new(range(length))


def levels_and_codes(index: pd.MultiIndex) -> tuple[Sequence[pd.Index], Sequence[Array]]:
    return index._levels, index._codes


def multi_index(
    levels: Sequence[pd.Index], codes: Sequence[Array], names: Sequence[Any]
) -> pd.MultiIndex:
    """An unchecked MultiIndex."""
    frozen = FrozenList(map(_frozen_codes, codes, levels))
    return _multi_index(FrozenList(levels), frozen, names, object())


def renamed_view(index: pd.MultiIndex, names: Sequence[Any]) -> pd.MultiIndex:
    """``index`` under ``names``. It has the same identity."""
    return _multi_index(index._levels, index._codes, names, index._id)


def _multi_index(levels: Any, codes: Any, names: Sequence[Any], token: object) -> pd.MultiIndex:
    index = object.__new__(pd.MultiIndex)
    index.__dict__.update(
        _cache={},
        _levels=levels,
        _codes=codes,
        _names=list(names),
        _id=token,
        _references=None,
        sortorder=None,
    )
    return index


def _frozen_codes(codes: Array, level: pd.Index) -> Array:
    frozen = coerce_indexer_dtype(codes, level).view()
    frozen.setflags(write=False)
    return frozen


def array_of(holder: pd.Series | pd.Index) -> Array:
    """The NumPy or extension array behind a Series or a plain Index. Never write to it."""
    return holder._values


def masked_parts(array: Array) -> tuple[Array, Array]:
    """The values of a nullable array, and which of them are missing. Never write to either."""
    return array._data, array._mask


def masked_result(operand: Array, values: Array, missing: Array) -> Array:
    """What an operator on a nullable ``operand`` gives. pandas 3 takes a new NaN for missing."""
    return operand._maybe_mask_result(values, missing)


def through_numpy(array: Array, change: Callable[[Array], Array]) -> Array | None:
    """An extension array after ``change`` of the NumPy arrays behind it, if it has such."""
    if isinstance(array, _NUMPY_BACKED):
        return array._from_backing_data(change(array._ndarray))
    if isinstance(array, MASKED):
        return array._simple_new(change(array._data), change(array._mask))
    return None


def column_arrays(values: Pandas) -> list[Array]:
    """The array behind each column. Never write to one."""
    return [values._values] if values.ndim == 1 else list(values._iter_column_arrays())


def held_arrays(values: Pandas) -> list[Array]:
    """The arrays that ``rebuilt`` changes, in its order. Never write to one."""
    return [block.values for block in values._mgr.blocks]


def writable_buffers(array: Array) -> list[Array]:
    """The NumPy arrays that an assignment to ``array`` would change."""
    held = [array, *(getattr(array, name, None) for name in ("_ndarray", "_data", "_mask"))]
    return [each for each in held if isinstance(each, np.ndarray)]


def stacked_numbers(values: Pandas, positions: Sequence[int], above: int = WIDE) -> Array | None:
    """Many columns of plain numbers as columns by rows, if pandas holds just those that way."""
    if len(positions) <= above:
        return None
    block = values._mgr.blocks[values._mgr.blknos[positions[0]]]
    is_plain = isinstance(block.dtype, np.dtype) and block.dtype.kind in "biuf"
    return block.values if is_plain and block.mgr_locs.as_array.tolist() == positions else None


def as_one_array(values: Pandas) -> Array | None:
    """A Series' array, or a frame's values as columns by rows if pandas holds them so."""
    blocks = values._mgr.blocks
    if values.ndim == 1:
        return blocks[0].values
    is_whole = len(blocks) == 1 and blocks[0].mgr_locs.indexer == slice(0, len(values.columns), 1)
    return blocks[0].values if is_whole else None


def column_dtypes(values: Pandas) -> tuple[Any, ...]:
    return (values.dtype,) if values.ndim == 1 else tuple(values._mgr.get_dtypes())


def column_of(frame: pd.DataFrame, position: int, name: Any) -> pd.Series:
    """One column on a RangeIndex and under ``name``, shared under Copy-on-Write."""
    manager = frame._mgr.iget(position)
    manager.axes = [range_index(len(frame))]
    column = pd.Series._from_mgr(manager, manager.axes)
    column._name = name
    return column


def row_of(frame: pd.DataFrame, position: int, name: Any) -> pd.Series:
    """One row, as ``iloc`` gives it but for its name. It is a copy."""
    manager = frame._mgr.fast_xs(position)
    block = manager.blocks[0]
    copied = block.make_block_same_class(block.values.copy())
    row = pd.Series._from_mgr(SingleBlockManager(copied, frame.columns.view()), manager.axes)
    row._name = name
    return row


def take_columns(
    frame: pd.DataFrame, positions: Sequence[int], labels: pd.Index | None = None
) -> pd.DataFrame:
    """Some columns on a RangeIndex, shared under Copy-on-Write."""
    bare = _bare(frame)._mgr
    wanted = np.asarray(positions, np.intp)
    manager = bare.reindex_indexer(
        frame.columns.take(wanted) if labels is None else labels,
        wanted,
        axis=0,
        allow_dups=True,
        only_slice=len(wanted) <= WIDE,
    )
    return pd.DataFrame._from_mgr(manager, manager.axes)


def _bare(frame: pd.DataFrame) -> pd.DataFrame:
    if isinstance(frame.index, pd.RangeIndex) and not frame.attrs:
        return frame
    return rebuilt(frame, range_index(len(frame)))


def side_by_side(parts: Sequence[Pandas], columns: pd.Index, length: int) -> pd.DataFrame:
    """The columns of all ``parts`` on a RangeIndex, shared under Copy-on-Write."""
    blocks, width = [], 0
    for part in parts:
        manager = part._mgr if part.ndim == 2 else part._mgr.to_2d_mgr(range_index(1))
        blocks += [
            block.make_block_same_class(block.values, block.mgr_locs.add(width), block.refs)
            for block in manager.blocks
        ]
        width += len(manager.items)
    manager = BlockManager.from_blocks(blocks, [columns, range_index(length)])
    return pd.DataFrame._from_mgr(manager, manager.axes)


def common_dtype(dtypes: Sequence[Any]) -> Any:
    """The dtype that ``pd.concat`` gives columns of these dtypes."""
    return find_common_type(list(dtypes))


def promoted_dtype(dtype: np.dtype[Any], fill: Any) -> Any:
    """The dtype that ``unstack`` gives a column to put ``fill`` in it."""
    return maybe_promote(dtype, fill)[0]


def concat_arrays(arrays: Sequence[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else concat_compat(list(arrays))


def sparse_array(values: Array, places: Array, length: int, dtype: pd.SparseDtype) -> Array:
    """``values`` at ``places``, and the fill value elsewhere."""
    return pd.arrays.SparseArray._simple_new(values, IntIndex(length, places), dtype)


def frame_of(arrays: Sequence[Array | pd.Series], columns: pd.Index, length: int) -> pd.DataFrame:
    """A frame that takes over ``arrays``. A Series among them is shared under Copy-on-Write."""
    shared = [array._references if isinstance(array, pd.Series) else None for array in arrays]
    manager = create_block_manager_from_column_arrays(
        [array._values if isinstance(array, pd.Series) else array for array in arrays],
        [columns, range_index(length)],
        consolidate=len(arrays) > WIDE,
        refs=shared,
    )
    return pd.DataFrame._from_mgr(manager, manager.axes)


def frame_of_stacks(stacks: Sequence[Stack], columns: pd.Index, length: int) -> pd.DataFrame:
    """A frame that takes over ``stacks``."""
    blocks = [
        new_block_2d(ensure_block_shape(array, 2), BlockPlacement(np.array(positions, np.intp)))
        for positions, array in stacks
    ]
    manager = BlockManager.from_blocks(blocks, [columns, range_index(length)])
    return pd.DataFrame._from_mgr(manager, manager.axes)


def frame_of_stack(stack: Array, columns: pd.Index) -> pd.DataFrame:
    """A frame that takes over NumPy values, given as columns by rows."""
    return frame_of_stacks([(range(len(stack)), stack)], columns, stack.shape[1])


def series_of(array: Array | pd.Series, name: Any) -> pd.Series:
    """A Series that takes over ``array``, or shares a Series under Copy-on-Write."""
    index = range_index(len(array))
    if isinstance(array, pd.Series):
        series = rebuilt(array, index)
    else:
        manager = SingleBlockManager.from_array(array, index)
        series = pd.Series._from_mgr(manager, manager.axes)
    series._name = name
    return series


def rebuilt(
    values: Pandas,
    index: pd.Index,
    change: Callable[[Array], Array] | None = None,
    *,
    is_view: bool = True,
) -> Pandas:
    """``values`` on a new index and without attrs, after ``change`` of each of its arrays.

    Those have one or two dimensions, the rows being the last. ``is_view`` says that the changed
    arrays share memory with the old ones.
    """
    old = values._mgr
    blocks = [
        block.make_block_same_class(
            block.values if change is None else change(block.values),
            placement=None if values.ndim == 2 else type(block.mgr_locs)(slice(0, len(index))),
            refs=block.refs if is_view else None,
        )
        for block in old.blocks
    ]
    if values.ndim == 2:
        # Only an unchanged frame is handed to users, who may rename its columns in place.
        columns = values.columns.view() if change is None else values.columns
        manager = type(old).from_blocks(blocks, [columns, index])
        return pd.DataFrame._from_mgr(manager, manager.axes)
    series = pd.Series._from_mgr(SingleBlockManager(blocks[0], index), [index])
    series._name = values._name
    return series
