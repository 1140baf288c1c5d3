"""The time, peak memory and page size of `explore` on one made table: python benchmarks/explore.py ROWS COLUMNS."""

import resource
import sys
import tempfile
import time

import numpy as np
import pandas as pd

import glasswood as gw


def made_table(n_rows, n_columns):
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=n_rows)
    numbers = rng.normal(size=(n_rows, n_columns - 2))
    numbers[:, ::2] += 3 * group[:, None]
    numbers[rng.random(n_rows) < 0.05, 0] = np.nan
    table = pd.DataFrame(numbers, copy=False).add_prefix("x")
    return table.assign(region=pd.Categorical(rng.integers(30, size=n_rows)), y=group + rng.normal(size=n_rows))


if __name__ == "__main__":
    table, explore = made_table(*map(int, sys.argv[1:])), gw.explore
    started = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        size = explore(table, "y").save(folder)[0].stat().st_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{table.shape}: {time.process_time() - started:.1f} s of CPU, {peak:.2f} GB at peak, a page of {size:,} bytes"
    )
