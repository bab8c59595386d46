"""The benchmarks' sweep calls every public verb, and agrees with the other tools."""

import inspect
import sys
import warnings
from itertools import product

import numpy as np
import pandas as pd

import pd_hyper as ph
from benchmarks.sweep.__main__ import heats
from benchmarks.sweep.shapes import SHAPES
from benchmarks.sweep.sides import Sides

# These two are no work on a frame.
UNTIMED = {"options", "datasets"}


def public_code(owner):
    found = {}
    for name in dir(owner):
        member = inspect.getattr_static(owner, name)
        function = getattr(member, "fget", member)
        if not name.startswith("_") and name not in UNTIMED and inspect.isfunction(function):
            found[function.__code__] = name
    return found


def test_every_verb_is_raced_and_gives_pandas_answer(tmp_path):
    shape = SHAPES["small"](1)
    days = pd.date_range("2024-01-01", periods=50)
    shape.frame.index = shape.frame.index.set_levels(days, level="step")
    sides, called = Sides(shape, tmp_path), set()
    verbs = sides.shape.frame.hyper
    owners = ph, ph.HyperFrame, ph.HyperAccessor, type(verbs.plot), type(verbs.rolling(step=1))
    wanted = {code: name for owner in owners for code, name in public_code(owner).items()}

    def answer(heat, call, watch=None):
        if heat.reset is not None:
            heat.reset()
        sys.setprofile(watch)
        try:
            result = call()
        finally:
            sys.setprofile(None)
        return heat.answer(result)

    def note(frame, event, _):
        called.add(frame.f_code)

    for heat, interface in product(list(heats(sides)), ("hyperframe", "Parquet", "HDF5")):
        if interface in heat.interfaces and (heat.family == "store" or interface == "hyperframe"):
            with warnings.catch_warnings(action="ignore"):
                ours = answer(heat, heat.ours(interface), note)
                theirs = answer(heat, heat.peers()["pandas"])
            assert np.allclose(ours, theirs, rtol=1e-5, atol=1e-4), heat.job
    assert sorted(name for code, name in wanted.items() if code not in called) == []
