"""``hf["a"]`` and ``hf[["a", "b"]]``."""

from typing import Any

import numpy as np
import pandas as pd

from pd_hyper.engine.projection import project, project_series
from pd_hyper.errors import ArgumentError
from pd_hyper.model.names import find_columns
from pd_hyper.model.source import Source


def get_columns(source: Source, wanted: Any) -> Source:
    """What ``frame[wanted]`` gives in pandas, for a column label or a list of them."""
    columns = source.outline.columns
    if isinstance(wanted, list | pd.Index | np.ndarray):
        return project(source, [at for name in wanted for at in find_columns(columns, name)])
    if isinstance(wanted, slice) or not pd.api.types.is_hashable(wanted):
        raise ArgumentError(
            f"[] takes a column or a list of columns, not {type(wanted).__name__}. "
            "Choose rows with sel, isel, head, query or filter."
        )
    positions = find_columns(columns, wanted)
    if isinstance(columns, pd.MultiIndex):
        # pandas decides which levels a partial label drops.
        picked = pd.DataFrame(np.empty((0, len(positions))), columns=columns[positions])[wanted]
        if picked.ndim == 2:
            return project(source, positions, picked.columns)
        return project_series(source, positions[0], picked.name)
    if len(positions) > 1:
        return project(source, positions)
    is_spelled = type(wanted) is str and columns.dtype.type is str
    return project_series(source, positions[0], wanted if is_spelled else columns[positions[0]])
