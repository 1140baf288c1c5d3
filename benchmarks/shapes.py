"""Every learner on made-up tables of awkward shapes: python benchmarks/shapes.py [SHAPE ...] [--learners a,b]

Each fit is warm, on one thread, in a process of its own that is stopped at the time limit. It needs Linux.
"""

import argparse
import multiprocessing
import subprocess
import sys
import tempfile
import time
import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import glasswood as gw
from glasswood.learners.table import LEARNERS
from timings import resident_bytes

SHAPES = {
    "tiny": {"n_rows": 100},
    "5k": {"n_rows": 5000},
    "50k": {"n_rows": 50_000},
    "100k": {"n_rows": 100_000},
    "million": {"n_rows": 1_000_000},
    "wide": {"n_rows": 200, "n_numbers": 20_000},
    "levels": {"n_rows": 30_000, "n_levels": 10_000},
    "classes": {"n_rows": 10_000, "n_classes": 100},
    "missing": {"n_rows": 20_000, "blank_share": 0.4},
}
COMMANDS = (
    "advise t.csv --target y",
    "train t.csv --target y --method cart --no-tune --out m.gw",
    "predict m.gw t.csv --reasons 3 --out p.csv",
    "explain m.gw t.csv --want c1",
    "export m.gw --to sql",
    "evaluate m.gw t.csv",
    "importance m.gw t.csv",
    "audit t.csv --model m.gw --protected grade --favourable c1",
    "stream t.csv --target y --out streamed",
    "explore t.csv --target y --out explored",
    "map t.csv --out mapped",
)


def table(task, n_rows, n_numbers=16, n_levels=12, n_classes=2, blank_share=0.0):
    random = np.random.default_rng(1)
    numbers, codes = random.normal(size=(n_rows, n_numbers)), random.integers(n_levels, size=n_rows)
    signal = numbers[:, 0] + (numbers[:, 1] > 0.5) * numbers[:, 2] + np.abs(numbers[:, 3]) + np.sin(codes)
    signal += random.logistic(size=n_rows) / 2
    numbers[random.random(numbers.shape) < blank_share] = np.nan
    levels = {"place": codes, "grade": random.integers(4, size=n_rows)}
    frame = pd.DataFrame(numbers).add_prefix("x")
    frame = frame.assign(**{name: np.char.add("L", own.astype(str)) for name, own in levels.items()})
    return frame, signal if task == "regression" else pd.qcut(signal, n_classes, labels=False)


def seconds(call, *arguments):
    started = time.process_time()
    call(*arguments)
    return time.process_time() - started


def measure(key, task, X, y, results):
    model = gw.learner(key, task)
    before = resident_bytes("VmRSS")
    fit = seconds(model.fit, X, y)
    added, many = resident_bytes("VmHWM") - before, X[:20_000]
    one = min(seconds(model.predict, X[:1]) for _ in range(5))
    results.send([fit, added / 2**20, 1000 * one, len(many) / seconds(model.predict, many) / 1000, model.size_])


def row(key, shape, limit):
    task = "classification" if LEARNERS[key].classifier else "regression"
    small = table(task, 300, n_classes=3)
    gw.learner(key, task).fit(*small).predict(small[0])
    receiver, sender = multiprocessing.Pipe(False)
    process = multiprocessing.get_context("fork").Process(
        target=measure, args=(key, task, *table(task, **SHAPES[shape]), sender)
    )
    process.start()
    process.join(limit)
    process.kill()
    if not receiver.poll():
        return "refused or failed" if process.exitcode == 1 else f"over {limit} s"
    return "fit {:7.2f} s  +{:5.0f} MB  one row {:6.2f} ms  {:7.1f}k rows/s  size {:,}".format(*receiver.recv())


def commands(shape, limit):
    """Each command on the table as a CSV file, in a fresh process."""
    with tempfile.TemporaryDirectory() as folder:
        X, y = table("classification", **SHAPES[shape])
        X.round(4).assign(y=np.char.add("c", np.asarray(y).astype(str))).to_csv(f"{folder}/t.csv", index=False)
        for line in COMMANDS:
            started = time.perf_counter()
            try:
                arguments = [sys.executable, "-m", "glasswood", *line.split()]
                done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, timeout=limit)
                said = f"{time.perf_counter() - started:6.1f} s  {done.stderr.strip()[-150:] * bool(done.returncode)}"
            except subprocess.TimeoutExpired:
                said = f"over {limit} s"
            print(f"{shape:8}{line.split()[0]:12}{said}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--learners", default=",".join(LEARNERS))
    parser.add_argument("--limit", type=int, default=120, help="seconds")
    parser.add_argument("--commands", action="store_true", help="time the commands in place of the learners")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for shape in given.shapes:
            if given.commands:
                commands(shape, given.limit)
            for key in [] if given.commands else given.learners.split(","):
                print(f"{shape:8}{key:16}{row(key, shape, given.limit)}", flush=True)
