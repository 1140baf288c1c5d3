"""Times and memory as a user meets them, each in a fresh process: python benchmarks/timings.py [NAME ...]"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import glasswood as gw
from tables import GENES, SHARED, Table


def command(*arguments: object, runs: int = 3, **environment: str) -> str:
    """The median of some runs."""
    line = [sys.executable, "-m", "glasswood", *map(str, arguments)]
    run = partial(subprocess.run, line, check=True, capture_output=True, env=os.environ | environment)
    return f"{np.median(timeit.repeat(run, number=1, repeat=runs)):.2f} s"


def compare(path: str, runs: int) -> str:
    file = Path(os.environ["GLASSWOOD_DATA"], path)
    return command("compare", file, "--target", pd.read_csv(file, nrows=1).columns[-1], "--out", "results", runs=runs)


def predict() -> str:
    loans = gw.demo_loans()
    gw.save(gw.C45Classifier().fit(loans.drop(columns="repaid"), loans["repaid"]), "model.gw")
    loans[:100].to_csv("new.csv", index=False)
    return command("predict", "model.gw", "new.csv")


def reasons(key: str) -> str:
    X, y = SHARED["adult"].load()
    gw.save(gw.learner(key).fit(X, y), "model.gw")
    X.sample(100_000, replace=True, random_state=0).to_csv("new.csv", index=False)
    return command("predict", "model.gw", "new.csv", "--reasons", 3, "--out", "scored.csv")


def evaluate(key: str) -> str:
    """A million rows, beside `predict`: as commands, then as calls on a frame."""
    X, y = SHARED["adult"].load()
    model = gw.learner(key).fit(X, y.rename("outcome"))
    many = X.assign(outcome=y).sample(1_000_000, replace=True, random_state=0)
    gw.save(model, "model.gw")
    many.to_csv("new.csv", index=False)
    commands = command("evaluate", "model.gw", "new.csv"), command("predict", "model.gw", "new.csv", "--out", "out.csv")
    calls = (
        min(timeit.repeat(partial(call, many), number=1, repeat=3))
        for call in (partial(gw.evaluate, model), model.predict)
    )
    return "commands: evaluate {}, predict {}; calls: evaluate {:.2f} s, predict {:.2f} s".format(*commands, *calls)


def resident_bytes(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def million_rows(key: str) -> str:
    """Thirty number columns, of which eight carry a noisy signal. Memory is read from Linux's /proc."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({f"x{index}": random.normal(size=1_000_000) for index in range(30)})
    signal = table["x0"] + (table["x1"] > 0.5) * table["x2"] + table["x3"].abs() + 0.3 * table.iloc[:, 4:8].sum(axis=1)
    y = signal > 0.8 + random.logistic(size=len(table)) / 2
    gw.learner(key).fit(table[:2000], y[:2000]).predict(table[:10])
    Path("/proc/self/clear_refs").write_text("5")
    before, started = resident_bytes("VmRSS"), time.perf_counter()
    with threadpool_limits(1):
        model = gw.learner(key).fit(table, y)
    fitted, added = time.perf_counter(), resident_bytes("VmHWM") - before
    model.predict(table)
    return (
        f"fit {fitted - started:.1f} s, adding {added / 2**30:.2f} GB ({added / (8 * table.size):.1f}x the table); "
        f"size {model.size_:,}; predicts {1 / (time.perf_counter() - fitted):.1f} million rows a second"
    )


def fit(key: str, table: Table) -> str:
    X, y = table.load()
    gw.learner(key).fit(X.iloc[::4, :200][:500], y[::4][:500])
    started = time.perf_counter()
    with threadpool_limits(1):
        model = gw.learner(key).fit(X, y)
    return (
        f"fit {time.perf_counter() - started:.2f} s; size {model.size_}; peak {resident_bytes('VmHWM') / 2**30:.2f} GB"
    )


def answers(key: str) -> str:
    """`train` on 100,000 short answers, each spliced from two text messages of one class."""
    messages, random = gw.read(Path(os.environ["GLASSWOOD_DATA"], "more/sms_spam.csv")), np.random.default_rng(0)
    firsts = messages.sample(100_000, replace=True, random_state=0)
    pools = {label: own["text"].to_numpy() for label, own in messages.groupby("label")}
    texts = [
        " ".join(text.split()[:8] + random.choice(pools[label]).split()[-8:])
        for text, label in firsts.itertuples(index=False)
    ]
    firsts.assign(text=texts).to_csv("answers.csv", index=False)
    seconds = command("train", "answers.csv", "--target", "label", "--method", key, runs=1)
    return f"{seconds}; peak {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.2f} GB"


def tree_prediction(path: str) -> str:
    table = pd.read_csv(Path(os.environ["GLASSWOOD_DATA"], path))
    y = table.pop(table.columns[-1])
    model, many = gw.C45Classifier().fit(table, y), table.sample(1_000_000, replace=True, random_state=0)
    model.predict(table)
    started = time.perf_counter()
    model.predict(many)
    return f"{1 / (time.perf_counter() - started):.1f} million rows a second at size {model.size_:,}"


TIMINGS = {
    "help": lambda: command("--help"),
    "first-demo": lambda: command("demo", runs=1, NUMBA_CACHE_DIR="kernels", MPLCONFIGDIR="fonts"),
    "demo": lambda: command("demo"),
    "predict": predict,
    "compare-german": lambda: compare("paper/german_credit.csv", 3),
    "compare-adult": lambda: compare("more/adult.csv.gz", 1),
    "predict-spambase-tree": lambda: tree_prediction("paper/spambase.csv"),
    "predict-wine-tree": lambda: tree_prediction("paper/wine_quality.csv"),
    "reasons-scorecard": lambda: reasons("scorecard"),
    "reasons-c45": lambda: reasons("c45"),
    "evaluate-scorecard": lambda: evaluate("scorecard"),
    "evaluate-c45": lambda: evaluate("c45"),
    "answers-scorecard": lambda: answers("scorecard"),
    "answers-linear": lambda: answers("linear"),
    "million-c45": lambda: million_rows("c45"),
    "million-scorecard": lambda: million_rows("scorecard"),
    "adult-scorecard": lambda: fit("scorecard", SHARED["adult"]),
    "genes-lmt": lambda: fit("lmt", GENES),
    "genes-ft": lambda: fit("ft", GENES),
    "genes-scorecard": lambda: fit("scorecard", GENES),
}

if __name__ == "__main__":
    names = sys.argv[1:] or list(TIMINGS)
    if len(names) == 1:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            print(f"{names[0]:<24}{TIMINGS[names[0]]()}")
    else:
        for name in names:
            subprocess.run([sys.executable, __file__, name], check=True)
