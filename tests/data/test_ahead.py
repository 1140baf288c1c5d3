import itertools
import threading

import pytest

from glasswood.data.files.ahead import ahead


@pytest.mark.parametrize("depth", [1, 200])
def test_every_item_arrives_in_order(depth):
    assert [item for item in ahead(range(100), depth) if item is not None] == list(range(100))


def test_a_failure_arrives_after_the_items_before_it():
    found = []
    with pytest.raises(ZeroDivisionError):
        for item in ahead((6 // each for each in (1, 2, 3, 0)), 10):
            found.append(item)
    assert list(filter(None, found)) == [6, 3, 2]


def test_a_wait_gives_none():
    has_come = threading.Event()
    items = ahead(has_come.wait() for _ in range(1))
    assert next(items) is None
    has_come.set()
    assert list(filter(None, items)) == [True]


def test_leaving_early_ends_the_thread():
    items = ahead(threading.current_thread() for _ in itertools.count())
    thread = next(filter(None, items))
    items.close()
    assert not thread.is_alive()
