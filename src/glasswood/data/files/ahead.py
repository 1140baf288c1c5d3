"""Reading on in another thread while the caller works."""

import queue
import threading
from collections.abc import Generator, Iterable
from contextlib import suppress
from typing import Any, TypeVar

Item = TypeVar("Item")
MOMENT = 0.1
PARTING_SECONDS = 1.0


def ahead(items: Iterable[Item], depth: int = 1) -> Generator[Item | None, None, None]:
    """The items, made at most `depth` ahead; and None for each moment in which there was none."""
    ready: queue.Queue[tuple[bool, Any]] = queue.Queue(depth)
    is_unwanted = threading.Event()

    def hand_over(is_item: bool, value: Any) -> bool:
        while not is_unwanted.is_set():
            with suppress(queue.Full):
                ready.put((is_item, value), timeout=MOMENT)
                return True
        return False

    def produce() -> None:
        try:
            if all(hand_over(True, item) for item in items):
                hand_over(False, None)
        except BaseException as error:
            hand_over(False, error)

    # A daemon, since it may be waiting for input that never comes.
    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        while True:
            try:
                is_item, value = ready.get(timeout=MOMENT)
            except queue.Empty:
                is_item, value = True, None
            if is_item:
                yield value
            elif value is None:
                return
            else:
                raise value
    finally:
        is_unwanted.set()
        thread.join(PARTING_SECONDS)
