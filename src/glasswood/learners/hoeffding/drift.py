"""A window of recent errors that sheds its older part when their rate has changed (ADWIN; Bifet and Gavaldà 2007).

Rows are gathered in blocks, and blocks in buckets that double in size with age. A window is an array: the block being
filled, the totals, then each bucket's rows and errors from the oldest on.
"""

import numpy as np

from glasswood.jit import inner_step, step

BLOCK_ROWS, BLOCK_ERRORS, N_BUCKETS, ROWS, ERRORS, BUCKETS = range(6)
BLOCK = 16
BUCKETS_OF_A_SIZE = 3
DELTA = 0.002


@step
def _drop(window: np.ndarray, first: int, count: int) -> None:
    for place in range(BUCKETS + 2 * first, BUCKETS + 2 * (int(window[N_BUCKETS]) - count)):
        window[place] = window[place + 2 * count]
    window[N_BUCKETS] -= count


@step
def _forget(window: np.ndarray, count: int) -> None:
    for bucket in range(count):
        window[ROWS] -= window[BUCKETS + 2 * bucket]
        window[ERRORS] -= window[BUCKETS + 2 * bucket + 1]
    _drop(window, np.int64(0), count)


@step
def _close_block(window: np.ndarray) -> bool:
    if BUCKETS + 2 * window[N_BUCKETS] + 2 > len(window):
        _forget(window, np.int64(1))
    last = int(window[N_BUCKETS])
    window[BUCKETS + 2 * last] = window[BLOCK_ROWS]
    window[BUCKETS + 2 * last + 1] = window[BLOCK_ERRORS]
    window[ROWS] += window[BLOCK_ROWS]
    window[ERRORS] += window[BLOCK_ERRORS]
    window[N_BUCKETS] = last + 1
    window[BLOCK_ROWS] = 0
    window[BLOCK_ERRORS] = 0
    while last >= BUCKETS_OF_A_SIZE and window[BUCKETS + 2 * (last - BUCKETS_OF_A_SIZE)] == window[BUCKETS + 2 * last]:
        last -= BUCKETS_OF_A_SIZE
        window[BUCKETS + 2 * last] += window[BUCKETS + 2 * last + 2]
        window[BUCKETS + 2 * last + 1] += window[BUCKETS + 2 * last + 3]
        _drop(window, last + 1, np.int64(1))

    rows = window[ROWS]
    errors = window[ERRORS]
    variance = errors / rows * (1 - errors / rows)
    doubt = np.log(2 * np.log(rows) / DELTA)
    old_rows = 0.0
    old_errors = 0.0
    n_stale = 0
    has_risen = False
    for bucket in range(int(window[N_BUCKETS]) - 1):
        old_rows += window[BUCKETS + 2 * bucket]
        old_errors += window[BUCKETS + 2 * bucket + 1]
        inverse = 1 / (old_rows * (rows - old_rows))
        scale = doubt * rows * inverse
        rise = (errors * old_rows - old_errors * rows) * inverse
        excess = abs(rise) - 2 / 3 * scale
        if excess > 0 and excess * excess > 2 * scale * variance:
            n_stale = bucket + 1
            has_risen = rise > 0
    if n_stale:
        _forget(window, n_stale)
    return has_risen


@inner_step
def watch(window: np.ndarray, is_wrong: bool) -> bool:
    """Add one answer. True if errors are now found to have become more frequent."""
    window[BLOCK_ROWS] += 1
    window[BLOCK_ERRORS] += is_wrong
    return window[BLOCK_ROWS] >= BLOCK and _close_block(window)
