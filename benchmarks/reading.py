"""Seconds to read a million rows, beside pyarrow's own reader making the same pandas frame.

python benchmarks/reading.py [ROWS]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import glasswood as gw

RUNS = 3


def tables(n_rows: int) -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(n_rows, 10)).round(4)).add_prefix("x")
    mixed = pd.DataFrame(
        {
            "id": np.char.add("L", np.arange(n_rows).astype(str)),
            "applied": (np.datetime64("2020-01-01") + random.integers(0, 1500, n_rows)).astype(str),
            "age": random.integers(18, 90, n_rows),
            "income": np.where(random.random(n_rows) < 0.05, np.nan, random.lognormal(10, 0.5, n_rows).round()),
            "amount": random.lognormal(8, 1, n_rows).round(2),
            "ratio": random.random(n_rows).round(3),
            "score": random.normal(size=n_rows),
            "purpose": random.choice(["car", "home", "small business", "other"], n_rows),
            "region": random.choice([f"region {index}" for index in range(40)], n_rows),
            "repaid": random.choice(["yes", "no"], n_rows),
        }
    )
    return {"numbers": numbers, "mixed": mixed}


def seconds(job: Callable[[], object]) -> tuple[float, float]:
    """The least of a few runs, by the clock and of the processor."""
    runs = []
    for _ in range(RUNS):
        clock = time.perf_counter()
        processor = time.process_time()
        job()
        runs.append((time.perf_counter() - clock, time.process_time() - processor))
    return min(run[0] for run in runs), min(run[1] for run in runs)


def by_arrow(path: Path) -> pd.DataFrame:
    read = pyarrow.csv.read_csv if path.suffix == ".csv" else pyarrow.parquet.read_table
    return read(path).to_pandas(date_as_object=False)


def main(n_rows: int) -> None:
    print("| File | Glasswood | pyarrow | Ratio | Ratio of CPU time |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables(n_rows).items():
            text = Path(folder, f"{name}.csv")
            pyarrow.csv.write_csv(pa.table(table), text, pyarrow.csv.WriteOptions(quoting_style="none"))
            table.to_parquet(text.with_suffix(".parquet"))
            for path in (text, text.with_suffix(".parquet")):
                ours, our_cpu = seconds(partial(gw.read, path))
                theirs, their_cpu = seconds(partial(by_arrow, path))
                print(f"| {path.name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.1f} | {our_cpu / their_cpu:.1f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
