"""Reading on in another thread while the caller works."""

import queue
import threading
from collections.abc import Generator, Iterable

MOMENT = 0.1
PARTING_SECONDS = 1.0


def ahead[Item](items: Iterable[Item], depth: int = 1) -> Generator[Item | None]:
    """The items, made at most `depth` ahead; and None for each moment in which there was none."""
    ready: queue.Queue[Item] = queue.Queue(depth)
    failures: list[BaseException] = []

    def produce() -> None:
        try:
            for item in items:
                ready.put(item)
        except BaseException as error:  # Also ShutDown, once the caller has left and reads no failure.
            failures.append(error)
        finally:
            ready.shutdown()

    # A daemon, since it may be waiting for input that never comes.
    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        while True:
            try:
                item = ready.get(timeout=MOMENT)
            except queue.Empty:
                item = None
            except queue.ShutDown:
                break
            yield item
    finally:
        ready.shutdown(immediate=True)
        thread.join(PARTING_SECONDS)
    if failures:
        raise failures[0]
