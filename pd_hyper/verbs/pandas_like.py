"""The methods that a hyperframe shares with a DataFrame."""

from collections.abc import Hashable, Mapping
from operator import methodcaller
from typing import Any, Literal

import numpy as np
import pandas as pd

from pd_hyper.compute.arguments import one_of
from pd_hyper.compute.combine import arithmetic, on_floats, operands, replacing
from pd_hyper.compute.combine.columnwise import Formula, columnwise
from pd_hyper.engine.projection import project
from pd_hyper.errors import ArgumentError
from pd_hyper.model.names import find_columns
from pd_hyper.model.source import Source
from pd_hyper.verbs.base import Receiver, Result, source_of
from pd_hyper.verbs.combining import operand_of
from pd_hyper.verbs.operators import Operators


class PandasLike(Operators[Result]):
    """The methods that a hyperframe shares with a DataFrame. Frames are matched by axis name."""

    def where(self, cond: Any, other: Any = np.nan) -> Result:
        """The values where ``cond`` is true, and ``other`` elsewhere. The rows stay.

        Either may be on some of the axes, or a function of this frame. An absent key or NA in
        ``cond`` is false.

        >>> hf = df.hyper.to_hyperframe()
        >>> hf.voltage.where(hf.voltage > 3.5).to_pandas().tolist()[:3]
        [4.2, 3.9, nan]
        """
        condition, other = self._condition(cond, "where"), self._operand(other, "where")
        return self._wrap(replacing.where(self._source, condition, other, "where"))

    def mask(self, cond: Any, other: Any = np.nan) -> Result:
        """``where(~cond, other)``: ``other`` in place of the values where ``cond`` is true.

        >>> hf = df.hyper.to_hyperframe()
        >>> hf.voltage.mask(hf.voltage > 4, 4.0).to_pandas().tolist()[:3]
        [4.0, 3.9, 3.0]
        """
        condition = arithmetic.calculate(arithmetic.INVERT, [self._condition(cond, "mask")])
        other = self._operand(other, "mask")
        return self._wrap(replacing.where(self._source, condition, other, "mask"))

    def fillna(self, value: Any) -> Result:
        """``value`` in place of missing values: one, one for each column, or a frame of them.

        It adds no rows; ``complete`` fills holes.

        >>> hf = df.hyper.to_hyperframe()
        >>> hf.voltage.where(hf.voltage > 3.5).fillna(0).to_pandas().tolist()[:3]
        [4.2, 3.9, 0.0]
        """
        value = value if isinstance(value, Mapping) else self._operand(value, "fillna")
        return self._wrap(replacing.fillna(self._source, value))

    def dropna(
        self, *, how: Literal["any", "all"] = "any", thresh: int | None = None, subset: Any = None
    ) -> Result:
        """Without the rows in which any, or all, of the columns in ``subset`` are missing.

        With ``thresh``, a row stays if it has at least that many values.

        >>> hf = df.hyper.to_hyperframe()
        >>> len(hf.where(hf.voltage > 4).dropna())
        2
        """
        return self._wrap(replacing.dropna(self._source, how, thresh, subset))

    def clip(self, lower: Any = None, upper: Any = None) -> Result:
        """The values, moved inside the bounds, which may be on some of the axes.

        >>> df.voltage.hyper.to_hyperframe().clip(3.5, 4).to_pandas().tolist()[:3]
        [4.0, 3.9, 3.5]
        """
        bounds = (self._operand(bound, "clip") for bound in (lower, upper))
        return self._wrap(replacing.clip(self._source, *bounds))

    def astype(self, dtype: Any) -> Result:
        """Cast every column, or those in a mapping, as pandas does.

        >>> df.hyper.to_hyperframe().astype({"current": "int8"}).dtypes.tolist()
        [dtype('float64'), dtype('int8')]
        """
        return self._wrap(replacing.astype(self._source, dtype))

    def round(self, decimals: int | Mapping[Hashable, int] = 0) -> Result:
        """Round every column, or those in a mapping.

        >>> df.voltage.hyper.to_hyperframe().round().to_pandas().tolist()[:3]
        [4.0, 4.0, 3.0]
        """
        return self._wrap(replacing.by_label(self._source, "round", decimals))

    def __round__(self, decimals: int = 0) -> Result:
        return self.round(decimals)

    def abs(self) -> Result:
        """The absolute values.

        >>> df.current.hyper.to_hyperframe().abs().to_pandas().tolist()[0]
        2.0
        """
        return self._unary(arithmetic.ABS)

    def isna(self) -> Result:
        """Whether each value is missing.

        >>> df.voltage.hyper.to_hyperframe().isna().to_pandas().tolist()[0]
        False
        """
        return self._method("isna")

    def notna(self) -> Result:
        """Whether each value is present.

        >>> df.voltage.hyper.to_hyperframe().notna().to_pandas().tolist()[0]
        True
        """
        return self._method("notna")

    def isin(self, values: Any) -> Result:
        """Whether each value is among ``values``.

        >>> df.voltage.hyper.to_hyperframe().isin([3.0, 4.2]).to_pandas().tolist()[:3]
        [True, False, True]
        """
        if not pd.api.types.is_list_like(values) or isinstance(values, Receiver | Mapping):
            raise ArgumentError(f"isin takes a list of values, not {type(values).__name__}.")
        return self._method("isin", list(values))

    def between(
        self, left: Any, right: Any, inclusive: Literal["both", "left", "right", "neither"] = "both"
    ) -> Result:
        """Whether each value lies between the bounds, which may be on some of the axes.

        >>> df.voltage.hyper.to_hyperframe().between(3, 4).to_pandas().tolist()[:3]
        [False, True, True]
        """
        one_of("inclusive", inclusive, ("both", "left", "right", "neither"))
        above: Any = self.ge(left) if inclusive in ("both", "left") else self.gt(left)
        below = self.le(right) if inclusive in ("both", "right") else self.lt(right)
        return above & below  # type: ignore[no-any-return]

    def drop(self, *, columns: Any) -> Result:
        """Without one column, or a list of them. ``sel`` with ``ph.exclude`` drops rows.

        >>> df.hyper.to_hyperframe().drop(columns="current").columns.tolist()
        ['voltage']
        """
        labels = self._source.outline.columns
        names = columns if isinstance(columns, list | set | pd.Index) else [columns]
        dropped = {at for name in names for at in find_columns(labels, name)}
        return self._wrap(project(self._source, sorted(set(range(len(labels))) - dropped)))

    def to_frame(self, name: Hashable = None) -> Result:
        """One column as a frame, under its own name or ``name``. A frame stays as it is.

        >>> df.voltage.hyper.to_hyperframe().to_frame("v").columns.tolist()
        ['v']
        """
        layout = self._source.outline
        if not layout.is_series:
            return self._wrap(self._source)
        label = next(each for each in (name, layout.columns[0], 0) if each is not None)
        return self._wrap(project(self._source, [0], pd.Index([label])))

    def pipe(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """``function(self, ...)``. With ``(function, "name")``, this frame goes in as that keyword.

        >>> df.hyper.to_hyperframe().pipe(len)
        18
        """
        if not isinstance(function, tuple):
            return function(self, *args, **kwargs)
        function, keyword = function
        if keyword in kwargs:
            raise ArgumentError(f"{keyword!r} is both where the frame goes and a keyword argument.")
        return function(*args, **kwargs, **{keyword: self})

    def _method(self, name: str, *arguments: Any) -> Result:
        shortcut = on_floats.method(name, *arguments)
        formula = Formula(name, methodcaller(name, *arguments), shortcut=shortcut)
        return self._wrap(columnwise([self._source], formula))

    def _operand(self, given: Any, verb: str) -> Any:
        return operand_of(given(self) if callable(given) else given, self._source, verb)

    def _condition(self, given: Any, verb: str) -> Source:
        given = given(self) if callable(given) else given
        if isinstance(given, pd.DataFrame | pd.Series | Receiver):
            condition = source_of(given)
        else:
            condition = operands.by_position(given, self._source, verb)
        replacing.require_mask(condition, verb)
        return condition
