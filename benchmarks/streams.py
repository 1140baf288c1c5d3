"""Test-then-train in memory beside MOA and River, with every learner's defaults. MOA's jar comes from capymoa's wheel.

python benchmarks/streams.py [electricity] [bank] [adult]
"""

import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from river import tree

import glasswood as gw
from peers.python_peers import CACHE
from peers.weka import arff_text, coded_columns
from tables import SHARED, Table

STREAMS = {
    "electricity": Table("electricity", "more/electricity.csv.gz"),
    "bank": Table("bank", "more/bank_marketing_full.csv.gz"),
    "adult": SHARED["adult"],
}
PASSES = 15
"""Each rate is the median of the later two thirds, by when the JVM is warm."""


def moa(learner, X, y):
    jar = CACHE / "moa" / "capymoa/jar/moa.jar"
    if not jar.exists():
        subprocess.run(
            [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", CACHE / "moa", "capymoa"], check=True
        )
        zipfile.ZipFile(next((CACHE / "moa").glob("*.whl"))).extract("capymoa/jar/moa.jar", CACHE / "moa")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rows.arff").write_text(arff_text(coded_columns(X, y, "classification")))
        command = [
            "java",
            "-cp",
            jar,
            Path(__file__).parent / "peers/MoaRun.java",
            f"{folder}/rows.arff",
            learner,
            str(PASSES),
        ]
        passes = np.loadtxt(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines())
    return passes[-1, 0], len(y) / np.median(passes[PASSES // 3 :, 1])


def ours(adaptive, X, y):
    seconds = []
    for _ in range(PASSES):
        start = time.perf_counter()
        accuracy = gw.prequential(gw.learner("hoeffding", adaptive=adaptive), X, y).accuracy
        seconds.append(time.perf_counter() - start)
    return accuracy, len(y) / np.median(seconds[PASSES // 3 :])


def one_by_one(model, cases, y, *, tests):
    start = time.perf_counter()
    for case, label in zip(cases, y, strict=True):
        if tests:
            model.predict_one(case)
        model.learn_one(case, label)
    model.predict_one(cases[0])
    return len(y) / (time.perf_counter() - start)


for name in sys.argv[1:] or STREAMS:
    X, y = STREAMS[name].load()
    for adaptive, learner in ((False, "trees.HoeffdingTree"), (True, "trees.HoeffdingAdaptiveTree")):
        (accuracy, rate), (peer_accuracy, peer_rate) = ours(adaptive, X, y), moa(learner, X, y)
        print(
            f"{name}, {learner}: {accuracy:.1%} at {rate:,.0f} rows/s; MOA {peer_accuracy:.1%} at {peer_rate:,.0f}; "
            f"{rate / peer_rate:.1f}x"
        )
    cases = [{key: value for key, value in case.items() if value == value} for case in X.to_dict("records")]
    nominal = [column for column, dtype in X.dtypes.items() if dtype.kind not in "fiu"]
    for tests in (False, True):
        models = gw.learner("hoeffding"), tree.HoeffdingTreeClassifier(nominal_attributes=nominal)
        rate, peer_rate = (one_by_one(model, cases, y.tolist(), tests=tests) for model in models)
        calls = "predict_one and " * tests + "learn_one"
        print(f"{name}, {calls}: {rate:,.0f} rows/s; River {peer_rate:,.0f}; {rate / peer_rate:.1f}x")
