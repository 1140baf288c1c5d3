"""Rows a second and memory of `glasswood stream` on a generated Parquet or CSV file.

python benchmarks/stream_command.py --rows 50000000

The targets are a million rows a second from Parquet, and under 500 MB that stay flat. Options that this script does
not know, such as --adaptive, go to the command. It needs psutil.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

GROUP_ROWS = 1_000_000
REGIONS = pa.array(["north", "south", "east", "west", "centre"])
OUTCOMES = pa.array(["no", "yes"])


def table(rng: np.random.Generator, n_rows: int) -> pa.Table:
    """Eight numbers and a category, with a noisy boundary that keeps the tree growing to its limit."""
    x, region = rng.normal(size=(8, n_rows)).round(3), rng.integers(len(REGIONS), size=n_rows)
    score = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + 0.4 * (region - 2) + rng.normal(0, 0.5, n_rows)
    columns = {f"x{index}": cells for index, cells in enumerate(x)}
    return pa.table(columns | {"region": REGIONS.take(region), "outcome": OUTCOMES.take((score > 0).astype(int))})


def write(path: Path, n_rows: int) -> None:
    rng = np.random.default_rng(0)
    writer = pyarrow.parquet.ParquetWriter if path.suffix == ".parquet" else pyarrow.csv.CSVWriter
    with writer(path, table(rng, 1).schema) as file:
        for start in range(0, n_rows, GROUP_ROWS):
            file.write_table(table(rng, min(GROUP_ROWS, n_rows - start)))


def measure(path: Path, more: list[str]) -> tuple[dict, float, float, np.ndarray]:
    """The command's result, its seconds by the clock and on the processor, and its megabytes along the way."""
    command = [sys.executable, "-m", "glasswood", "stream", path.name, "--target", "outcome", "--json", *more]
    with tempfile.TemporaryFile() as printed:
        began, sizes, used = time.perf_counter(), [], 0.0
        process = psutil.Popen(command, cwd=path.parent, stdout=printed, stderr=subprocess.PIPE)
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes.append(process.memory_info().rss / 1e6)
                used = sum(process.cpu_times()[:2])
            time.sleep(0.02)
        seconds = time.perf_counter() - began
        if process.returncode:
            sys.exit(process.stderr.read().decode())
        printed.seek(0)
        return json.load(printed), seconds, used, np.array(sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    given, more = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in (10_000, given.rows):  # The first run compiles the kernels.
            write(path := Path(folder, f"rows.{given.format}"), n_rows)
            result, seconds, used, sizes = measure(path, more)
    print(f"{result['n_rows']:,} rows, accuracy {result['accuracy']:.1%}, {result['n_leaves']:,} leaves")
    print(
        f"{seconds:.1f} s from start to report ({used:.1f} s of processor): {given.rows / seconds:,.0f} rows a second"
    )
    print(f"{result['rows_a_second']:,.0f} rows a second while learning")
    tenths = " ".join(f"{part.max():.0f}" for part in np.array_split(sizes, 10))
    print(f"Peak {sizes.max():.0f} MB. In each tenth of the run: {tenths}")


if __name__ == "__main__":
    main()
