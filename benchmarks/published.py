"""Ten-fold accuracy beside the table in Miškovic (2014): python benchmarks/published.py [--genes | --speed FOLDS]

The paper gives no settings, so ours are the defaults. Its gene table is not public; `--genes` runs every learner on
two others of that shape. `--speed` times the first folds of the experiment beside Weka, on the learners that it has.
"""

import argparse
import os
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import glasswood as gw
from against_weka import WEKA_NAMES, side_by_side
from tables import SHARED

PAPER = pd.DataFrame.from_dict(
    {
        "c45": [72.8, 58.6, 93.0, 89.6],
        "part": [72.4, 60.0, 94.2, 89.7],
        "lda": [75.7, 53.3, 88.8, 89.9],
        "svm": [76.3, 65.2, 92.5, 89.3],
        "knn": [74.5, 65.0, 90.8, 89.0],
        "forest": [76.3, 69.8, 95.4, 89.8],
        "ft": [75.5, 60.2, 93.4, 90.2],
        "nbtree": [75.3, 56.7, 93.2, 89.6],
        "lmt": [75.9, 60.6, 93.7, 90.2],
        "hoeffding": [75.6, 48.6, 81.6, 87.9],
        "stacking": [76.4, 68.0, 95.0, 89.9],
    },
    orient="index",
    columns=["german", "wine", "spambase", "bank"],
)
GENE_FILES = ("breast_cancer_west.csv.gz", "breast_colon_chowdary.csv.gz")


def accuracies(name: str) -> pd.Series:
    X, y = SHARED[name].load()
    result = gw.compare(X.assign(target=y), "target", learners=list(PAPER.index), task="classification")
    return 100 * result.versions["accuracy"].reindex(PAPER.index)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", action="store_true")
    parser.add_argument("--speed", type=int, metavar="FOLDS")
    given = parser.parse_args()
    if given.speed:
        with threadpool_limits(1):
            runs = {
                (key, name): side_by_side(key, SHARED[name], given.speed)
                for key in PAPER.index.intersection(list(WEKA_NAMES))
                for name in PAPER
            }
        totals = pd.DataFrame(runs).T[["total s", "weka total s"]].groupby(level=0).sum()
        totals.loc["all"] = totals.sum()
        print(totals.assign(ratio=totals["weka total s"] / totals["total s"]).round(2).to_string())
    elif given.genes:
        for name in GENE_FILES:
            table = pd.read_csv(Path(os.environ["GLASSWOOD_DATA"], "paper", name))
            result = gw.compare(table, table.columns[-1], learners="all")
            print(name, result.table[["accuracy", "log_loss", "size", "fit_time"]].round(2), result.skipped, sep="\n")
    else:
        ours = pd.DataFrame({name: accuracies(name) for name in PAPER})
        ours = ours.assign(mean=ours.mean(axis=1), paper=PAPER.mean(axis=1))
        print(ours.assign(difference=ours["mean"] - ours["paper"]).round(2).to_string())
