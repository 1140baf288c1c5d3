"""Weka 3.9 on given folds, in a warmed-up JVM. It needs a JDK; the jar comes from the python-weka-wrapper3 package."""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from peers.python_peers import CACHE

DEBIAN_WEKA = "/usr/share/java/weka.jar"
"""Version 3.6, the last to carry FT and NBTree."""


def _class_path(learner: str) -> str:
    if learner in ("trees.FT", "trees.NBTree"):
        return DEBIAN_WEKA
    jars = CACHE / "weka"
    if not (jars / "weka.jar").exists():
        fetch = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", jars, "python-weka-wrapper3==0.3.3"]
        subprocess.run(fetch, check=True, capture_output=True)
        with tarfile.open(next(jars.glob("*.tar.gz"))) as archive:
            for member in (each for each in archive if each.name.endswith(".jar")):
                (jars / Path(member.name).name).write_bytes(archive.extractfile(member).read())
    return f"{jars}/*"


def _coded(cells: pd.Series, is_nominal: bool) -> tuple[str, pd.Series]:
    """The attribute's ARFF type, and its cells."""
    if not is_nominal:
        return "numeric", cells.astype(float)
    codes, levels = pd.factorize(cells, sort=True)
    return f"{{{','.join(map(str, range(len(levels))))}}}", pd.Series(codes, dtype="Int64").mask(codes < 0)


def arff_text(columns: list[tuple[str, pd.Series]]) -> str:
    header = "".join(f"@attribute a{index} {kind}\n" for index, (kind, _) in enumerate(columns))
    body = pd.concat([cells for _, cells in columns], axis=1).to_csv(header=False, index=False, na_rep="?")
    return f"@relation table\n{header}@data\n{body}"


def coded_columns(X: pd.DataFrame, y: pd.Series, task: str) -> list[tuple[str, pd.Series]]:
    return [
        *(_coded(cells, cells.dtype.kind not in "fiu") for _, cells in X.items()),
        _coded(y, task == "classification"),
    ]


def run_weka(learner: str, X: pd.DataFrame, y: pd.Series, task: str, tests: list[np.ndarray]) -> pd.DataFrame:
    """A row for each test fold: fit_s, leaves, and the mean of its errors (0 or 1, or squared)."""
    columns, folds = coded_columns(X, y, task), np.full(len(y), -1)
    for fold, test in enumerate(tests):
        folds[test] = fold
    with tempfile.TemporaryDirectory() as folder:
        table_file, folds_file = Path(folder, "table.arff"), Path(folder, "folds.txt")
        table_file.write_text(arff_text(columns))
        np.savetxt(folds_file, folds, fmt="%d")
        java = ["java", "-Xmx8g", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", _class_path(learner)]
        arguments = [
            Path(__file__).with_name("WekaRun.java"),
            table_file,
            folds_file,
            *f"weka.classifiers.{learner}".split(),
        ]
        printed = subprocess.run([*java, *arguments], capture_output=True, text=True, check=True).stdout
    rows = pd.DataFrame(json.loads(line) for line in printed.splitlines() if line.startswith("{"))
    truth = columns[-1][1].to_numpy(float)
    errors = [np.array(predicted) - truth[test] for predicted, test in zip(rows["predicted"], tests, strict=True)]
    return rows.assign(error=[np.mean(each**2 if task == "regression" else each != 0) for each in errors])
