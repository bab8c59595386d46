"""Sharing work between the caller and the pool."""

import threading
import time

import pytest

import pd_hyper as ph
from pd_hyper import threads


def test_results_are_in_order_and_the_caller_helps():
    both = threading.Barrier(2, timeout=30)

    def meet(item):
        both.wait()
        return item, threading.get_ident(), threads.available()

    with ph.options(threads=2):
        items, workers, nested = zip(*threads.map_threads(meet, range(4)), strict=True)
        assert threads.available() == 2
    assert items == (0, 1, 2, 3)
    assert len({*workers, threading.get_ident()}) == 2
    assert set(nested) == {1}


@pytest.mark.parametrize("error", [IndexError, KeyboardInterrupt])
def test_a_failure_stops_the_rest_and_leaves_nothing_running(error):
    started, ended, caller = [], [], threading.get_ident()
    both = threading.Barrier(2, timeout=30)

    def work(item):
        started.append(item)
        both.wait()
        if threading.get_ident() == caller:
            raise error
        time.sleep(0.05)
        ended.append(item)

    with ph.options(threads=2):
        with pytest.raises(error):
            threads.map_threads(work, range(9))
        assert (len(started), len(ended), threads.available()) == (2, 1, 2)
